import { urlMistake } from '../config/target-mistakes.js'
import { isObject, type JsonObject, listOf, parseJson } from '../json.js'
import { defineCheck } from '../run/check.js'
import type { Run } from '../run/run.js'
import { advise, declared, demand, Failure, Warning } from '../verdict.js'
import { sharesOrigin } from '../wire/addresses.js'
import { NoReply, type Reply } from '../wire/http.js'
import { keylessReply, unknownKeyReply } from './auth.js'

const withoutSlash = (text: string): string => text.replace(/\/$/, '')

async function firstDocument(run: Run, urls: string[], what: string): Promise<[JsonObject, Reply]> {
  let reply: Reply | undefined
  for (const url of new Set(urls)) {
    reply = await run.client.get(url).catch((error) => {
      // The machine that runs the kit may have no way to another host.
      const isElsewhere = error instanceof NoReply && !sharesOrigin(url, [run.target.url])
      throw isElsewhere ? new Warning(`${what} from ${url}, if the kit can reach it`, undefined, error.message) : error
    })
    const document = parseJson(reply.text)
    if (reply.status === 200 && isObject(document)) return [document, reply]
  }
  throw new Failure(`${what}, without a key`, reply)
}

function wellKnown(base: string, name: string): string {
  const { origin, pathname } = new URL(base)
  return `${origin}/.well-known/${name}${withoutSlash(pathname)}`
}

function isUrl(value: unknown): value is string {
  return typeof value === 'string' && !urlMistake(value)
}

/** Clients accept the URL that they call, or a parent of it. */
function covers(resource: string, url: string): boolean {
  const { origin, pathname } = new URL(url)
  return `${withoutSlash(origin + pathname)}/`.startsWith(`${withoutSlash(new URL(resource).href)}/`)
}

export const oauthCheck = defineCheck(
  {
    id: 'auth.oauth-metadata',
    rule: 'A 401 leads to metadata for this resource, and on to an authorization server with PKCE.',
    needs: 'http.oauth, or a challenge with resource_metadata where there is no contract',
  },
  async (run) => {
    run.assertTakesKeys()
    declared(run.contract.http.oauth, 'http.oauth')
    const { url, urls } = run.target
    const keyless = await keylessReply(run)
    const challenge = run.contract.auth.anonymous && keyless.status === 200 ? await unknownKeyReply(run) : keyless
    const named = /resource_metadata="?([^",\s]+)/.exec(challenge.headers['www-authenticate'] ?? '')?.[1]
    demand(named === undefined || isUrl(named), 'an absolute URL in resource_metadata', challenge)
    const needsChallenge = (await run.revisions()).includes('2025-06-18')
    demand(named || !needsChallenge, 'resource_metadata in the challenge, which 2025-06-18 requires', challenge)

    const guesses = [url, new URL(url).origin].map((base) => wellKnown(base, 'oauth-protected-resource'))
    const [metadata, reply] = await firstDocument(run, named ? [named] : guesses, 'protected resource metadata')
    const { resource } = metadata
    const [issuer] = listOf(metadata.authorization_servers)
    demand(isUrl(resource) && isUrl(issuer), 'a resource and at least one of authorization_servers', reply)
    const ownResource = urls.some((known) => covers(resource, known))
    demand(ownResource || urls.length > 1, `the resource ${url}`, reply)

    const places = [wellKnown(issuer, 'oauth-authorization-server'), wellKnown(issuer, 'openid-configuration')]
    places.push(`${withoutSlash(issuer)}/.well-known/openid-configuration`)
    const [server, serverReply] = await firstDocument(run, places, 'authorization server metadata')
    demand(withoutSlash(String(server.issuer)) === withoutSlash(issuer), `the issuer ${issuer}`, serverReply)
    demand(isUrl(server.authorization_endpoint) && isUrl(server.token_endpoint), 'both endpoints', serverReply)
    const methods = listOf(server.code_challenge_methods_supported)
    demand(methods.includes('S256'), 'S256 in code_challenge_methods_supported', serverReply)
    // Instances behind a balancer rightly name the public URL, which the target need not list.
    advise(ownResource, `a resource among ${urls.join(', ')}`, reply)
  },
)
