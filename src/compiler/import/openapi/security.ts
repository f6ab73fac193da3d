import type { JsonObject } from '../../json.js'
import { asForeign } from '../schema/level.js'
import type { Target } from '../target.js'
import type { ApiDocument } from './document.js'

/** With these an agent could choose who it is, what is reached or how the request is framed. */
const NEVER_AN_INPUT = new RegExp(
  `^(${[
    ...['(proxy-)?authorization', 'cookie', 'host', 'origin', 'forwarded', 'x-forwarded-.*', 'x-real-ip'],
    ...['x-http-method(-override)?', 'x-method-override', 'x-(original|rewrite)-url', 'user-agent'],
    ...['accept(-encoding|-charset)?', 'content-(type|length|encoding)', 'transfer-encoding'],
    ...['connection', 'keep-alive', 'upgrade', 'te', 'trailer', 'expect'],
  ].join('|')})$`,
)

function schemesOf({ root, resolve }: ApiDocument): JsonObject[] {
  const schemes = asForeign(root.securityDefinitions ?? asForeign(root.components).securitySchemes)
  return Object.values(schemes)
    .map(asForeign)
    .map((scheme) => (typeof scheme.$ref === 'string' ? asForeign(resolve(scheme.$ref)?.target) : scheme))
}

/** Many servers read `X_Org` as `X-Org`. */
const slotOf = (place: unknown, name: unknown): string =>
  `${place} ${place === 'header' ? String(name).toLowerCase().replaceAll('_', '-') : name}`

export type IsWithheld = (parameter: JsonObject) => boolean

/** Tells the parameters that are the operator's to give, and never an agent's. */
export function withheldBy(document: ApiDocument, { headers, query }: Target): IsWithheld {
  const slots = new Set([
    ...Object.keys(headers).map((name) => slotOf('header', name)),
    ...query.map((name) => slotOf('query', name)),
    ...schemesOf(document).map((scheme) => slotOf(scheme.in, scheme.name)),
  ])
  return (parameter) => {
    const slot = slotOf(parameter.in, parameter.name)
    return slots.has(slot) || (parameter.in === 'header' && NEVER_AN_INPUT.test(slot.slice('header '.length)))
  }
}

/** Says which credential the API wants, unless the spec sends one of them. */
export function securityNote(document: ApiDocument, { headers, query, upstream }: Target): string | undefined {
  const ways = schemesOf(document).flatMap(({ type, scheme, name: written, in: place }) => {
    const name = String(written).replaceAll(/[^\w.-]/g, '')
    if (type === 'mutualTLS') return []
    if (type === 'apiKey' && place === 'query') {
      return { slot: slotOf(place, name), how: `query: { ${name}: "\${UPSTREAM_KEY}" } under upstreams.${upstream}` }
    }
    const kind = type === 'basic' || /^basic$/i.test(String(scheme)) ? 'Basic' : 'Bearer'
    const ofKey = place === 'cookie' ? ['Cookie', `${name}=`] : [name, '']
    const [header, start] = type === 'apiKey' ? ofKey : ['Authorization', `${kind} `]
    return { slot: slotOf('header', header), how: `--header '${header}: ${start}\${UPSTREAM_KEY}'` }
  })
  const given = [
    ...Object.keys(headers).map((name) => slotOf('header', name)),
    ...query.map((name) => slotOf('query', name)),
  ]
  if (ways.length === 0 || ways.some(({ slot }) => given.includes(slot))) return undefined
  const choices = [...new Set(ways.map(({ how }) => `  ${how}`))].join('\n')
  return `The API wants a credential, and the spec sends none. Give it one of these, with {credential} in place of \${UPSTREAM_KEY} to pass on each caller's own:\n${choices}`
}
