import { getCookie } from 'h3'
import { errors, type Interaction, type InteractionResults } from 'oidc-provider'
import { html } from '../pages/html.js'
import { named } from '../pages/parts.js'
import { Problem } from '../pages/problem.js'
import { dailyCreditsIn, mistakeIn, scopesIn } from '../settings/fields.js'
import { askToSignIn } from '../sign-in/page.js'
import { returnHereLater, submittedForm, type Viewer, viewerOf } from '../sign-in/session.js'
import type { Visit } from '../visit.js'
import { nameOf, publisherOf } from './clients.js'
import { type AppRequest, consentPage } from './consent-page.js'
import { connectApp, dailyLimitOf } from './grants.js'
import { OAUTH_PATHS } from './metadata.js'
import { providerOf, REQUEST_COOKIE } from './provider.js'

interface Pending extends AppRequest {
  interaction: Interaction
  clientId: string
}

async function pendingRequest(visit: Visit): Promise<Pending> {
  const { Interaction, Client } = await providerOf(visit.runtime)
  // Or someone could begin a request, have another person allow it, and collect the code.
  const beganHere = getCookie(visit.event, REQUEST_COOKIE) === visit.id
  const interaction = beganHere ? await Interaction.find(visit.id) : undefined
  const params = (interaction?.params ?? {}) as Record<'client_id' | 'redirect_uri' | 'scope', string>
  const client = interaction && (await Client.find(params.client_id).catch(unlessRefused))
  if (!interaction || !client) {
    const advice = 'It has expired, was answered already, or began in another browser. Start again from the app.'
    throw new Problem(400, "The app's request is no longer open", advice)
  }
  return {
    interaction,
    clientId: client.clientId,
    name: nameOf(client),
    publisher: publisherOf(client),
    redirectUri: params.redirect_uri,
    scopes: params.scope.split(' ').filter((scope) => Object.hasOwn(visit.runtime.definition.scopes, scope)),
  }
}

/** A client's metadata document may be gone or changed since the request began. */
function unlessRefused(error: unknown): undefined {
  if (!(error instanceof errors.OIDCProviderError)) throw error
}

export async function askConsent(visit: Visit): Promise<Response> {
  const { database, definition } = visit.runtime
  const request = await pendingRequest(visit)
  const viewer = await viewerOf(visit)
  if (!viewer) {
    returnHereLater(visit)
    const reason = html`<strong>${named(request.name)}</strong> wants to use ${definition.name} for you. Sign in, and you will be asked whether to allow it.`
    return askToSignIn(visit, reason)
  }
  const dailyCredits = await dailyLimitOf(
    database,
    { accountId: viewer.account.id, user: viewer.user },
    request.clientId,
  )
  return visit.show(consentPage(definition, viewer, request, { scopes: request.scopes, dailyCredits }))
}

async function allow(
  visit: Visit,
  viewer: Viewer,
  request: Pending,
  form: URLSearchParams,
): Promise<InteractionResults> {
  const { database, definition } = visit.runtime
  const { clientId, name, scopes: asked, interaction } = request
  const allowed = scopesIn(form, asked)
  // A form without the field must not lift a limit that the app already has.
  const dailyCredits = definition.credits && form.has('dailyCredits') ? dailyCreditsIn(form) : undefined
  const permission = { accountId: viewer.account.id, user: viewer.user, clientId, name, asked, allowed, dailyCredits }
  const keyId = (await connectApp(database, permission)) as string

  const { Grant } = await providerOf(visit.runtime)
  const grant = new Grant({ accountId: keyId, clientId })
  grant.addOIDCScope('offline_access')
  for (const resource of [interaction.params.resource].flat())
    grant.addResourceScope(String(resource), allowed.join(' '))
  return { login: { accountId: keyId, remember: false }, consent: { grantId: await grant.save() } }
}

export async function recordConsent(visit: Visit): Promise<Response> {
  const { viewer, form } = await submittedForm(visit)
  const request = await pendingRequest(visit)
  const { interaction } = request
  try {
    interaction.result =
      form.get('decision') === 'allow'
        ? await allow(visit, viewer, request, form)
        : { error: 'access_denied', error_description: 'the user did not allow it' }
  } catch (error) {
    const entered = { scopes: form.getAll('scopes'), dailyCredits: form.get('dailyCredits'), mistake: mistakeIn(error) }
    return visit.show(consentPage(visit.runtime.definition, viewer, request, entered))
  }
  await interaction.persist()
  return visit.redirect(`${OAUTH_PATHS.authorization}/${interaction.uid}`)
}
