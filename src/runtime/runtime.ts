import type { Definition } from '../definition/definition.js'
import { Activity } from '../store/activity.js'
import { HoldKeeper } from '../store/hold-keeper.js'
import { assertIsolated } from '../store/isolation.js'
import { ensureSecret } from '../store/settings.js'
import { Usage } from '../store/usage.js'
import { Admission } from './admission/admission.js'
import { anonymousCallers } from './auth/anonymous.js'
import type { OpenAccount, OutsideIssuer } from './auth/authenticator.js'
import { Challenges } from './auth/challenge.js'
import { Credentials } from './auth/credentials.js'
import { storedTokens } from './auth/stored-tokens.js'
import { ToolCalls } from './calls/call.js'
import { prepareIdChecks } from './calls/ids.js'
import type { Deployment } from './deployment.js'
import { Endpoint } from './endpoint.js'
import { Durations } from './fairness/durations.js'
import { Places } from './fairness/places.js'
import { Turns } from './fairness/turns.js'
import { FileLinks } from './files/links.js'
import { type FileRoute, fileRoute } from './files/routes.js'
import { Door } from './http/door.js'
import type { Source } from './http/incoming.js'
import { Budgets } from './limits/budgets.js'
import { methodsOf } from './methods/index.js'
import { Operator } from './operate/operator.js'
import { Reader } from './protocol/reader.js'
import { Reporter } from './reporting/reporter.js'
import { Traces } from './reporting/traces.js'
import type { Service } from './service.js'
import { gatherTools, handlersOf } from './tools.js'

/** What the layers above the runtime add to it. */
export interface Extensions {
  openAccount: OpenAccount
  outsideIssuer?: OutsideIssuer
  /** What a limit by address counts a request under, where that is not its address alone. */
  countedAddress?(address: string, source: Source): string
}

/** A service bound to a deployment: the parts that a server starts, watches and stops. No step of a request sees it. */
export interface Runtime extends Deployment {
  service: Service
  definition: Definition
  endpoint: Endpoint
  serveFile: FileRoute | undefined
  /** Whether the spec's limits or anonymous callers need the caller's address. */
  countsAddresses: boolean
  door: Door
  places: Places
  activity: Activity
  usage: Usage
  reporter: Reporter
  /** Ends the connections and sessions with upstreams. */
  close(): Promise<void>
}

/** The one place where the steps are given what they need. */
export async function createRuntime(
  service: Service,
  { settings, publicUrl, database, log }: Deployment,
  { openAccount, outsideIssuer, countedAddress }: Extensions,
): Promise<Runtime> {
  const { definition } = service
  const handlers = handlersOf(service)
  const challenges = new Challenges(definition, publicUrl, outsideIssuer?.scopesToRequest)
  const upstreams = Object.values(definition.tools).some(({ upstream }) => upstream)
    ? await (await import('./upstream/upstreams.js')).openUpstreams({
        definition,
        environment: process.env,
        challenges,
        log,
      })
    : undefined
  const tools = gatherTools(service, upstreams?.stagesOf)
  await assertIsolated(database)

  const places = new Places(definition.http)
  const turns = new Turns(() => places.isContested)
  const door = new Door(definition, settings, publicUrl, log, countedAddress)

  const budgets = new Budgets(definition.limits, definition.plans)
  const stored = storedTokens(definition, database, challenges, budgets.ofExchanges)
  const rememberMs = budgets.ofExchanges?.rememberMs
  let authenticator = outsideIssuer?.authenticator(stored) ?? stored
  if (handlers.authenticate) {
    const { withServiceTokens } = await import('./auth/service-tokens/authenticator.js')
    const parts = { definition, database, log, door, challenges, outsideIssuer, stored, rememberMs, openAccount }
    authenticator = await withServiceTokens(authenticator, {
      ...parts,
      authenticate: handlers.authenticate.bind(handlers),
    })
  }
  const credentials = new Credentials(authenticator, rememberMs)
  const anonymous = definition.auth.anonymous
    ? anonymousCallers(definition.auth.anonymous, await ensureSecret(database, 'anonymous-ids'))
    : undefined
  const admission = new Admission(definition, database, credentials, challenges, budgets)

  const links = new FileLinks(await ensureSecret(database, 'file-links'), publicUrl)
  const calls = new ToolCalls(
    { definition, database, links, turns, durations: new Durations() },
    await prepareIdChecks(definition, handlers, database),
    new HoldKeeper(database, definition.credits?.holdGraceMs ?? 0),
    log,
  )
  const methods = methodsOf(definition, { tools, budgets, calls, turns })
  const reader = new Reader(definition, methods, turns)
  const operator = new Operator({ definition, log, door, admission, challenges, places, turns })

  const activity = new Activity(database)
  const usage = new Usage(database)
  const reporter = new Reporter(activity, usage, log)
  const steps = { door, credentials, anonymous, reader, admission, operator, reporter }
  const endpoint = new Endpoint({
    definition,
    log,
    challenges,
    places,
    turns,
    traces: new Traces(definition),
    ...steps,
  })

  const serveFile = definition.files
    ? fileRoute({ definition, database, log, links, places, turns }, handlers)
    : undefined
  return {
    settings,
    publicUrl,
    database,
    log,
    service,
    definition,
    endpoint,
    serveFile,
    countsAddresses: admission.countsAddresses,
    door,
    places,
    activity,
    usage,
    reporter,
    close: async () => upstreams?.close(),
  }
}
