import { lackedByAnonymous, toolsInAnonymousScope } from '../auth.js'
import { type Block, blocks, bullets, code } from '../markdown.js'
import type { Model } from '../model.js'
import { listOf } from '../words.js'

/** Past this many, the page speaks of the open tools by their scopes alone. */
const MOST_NAMED_TOOLS = 20

/** For the contract. `withOwnKeys` adds `recheck`. */
export function authSection({ rules: { auth } }: Model): object | undefined {
  const { header, anonymous } = auth
  if (header === null && anonymous === null) return undefined
  return {
    header: header ?? undefined,
    anonymous: anonymous ? { scopes: anonymous.scopes, plan: anonymous.plan ?? undefined } : undefined,
  }
}

/** For the OpenAPI document, where an empty requirement says that no key is needed. */
export function securityOf({ rules: { auth } }: Model): { requirements: object[]; schemes: object } {
  const scheme = { type: 'apiKey', in: 'header', name: auth.header, description: 'A key, with nothing before it.' }
  return {
    requirements: [{ bearer: [] }, ...(auth.header ? [{ keyHeader: [] }] : []), ...(auth.anonymous ? [{}] : [])],
    schemes: auth.header ? { keyHeader: scheme } : {},
  }
}

/** Ends the sentence that says where a key goes. */
export function orInKeyHeader({ rules: { auth } }: Model): string {
  return auth.header ? `, or by itself in ${code(auth.header)}, which counts if both are sent` : ''
}

export function anonymousSection({ spec, rules }: Model): Block {
  if (!rules.auth.anonymous) return undefined
  const { scopes, plan } = rules.auth.anonymous
  const open = toolsInAnonymousScope(spec)
    .filter(([, tool]) => !tool.paid && !lackedByAnonymous(tool, spec))
    .map(([name]) => code(name))
  const named = open.length > MOST_NAMED_TOOLS ? `${open.length} of them` : listOf(open)
  return blocks(
    '## Without a key',
    `Anybody may connect and list the tools${open.length > 0 ? `, and call ${named}` : ''}. ` +
      'Any other call gets the 401 that starts a sign-in.',
    bullets(
      scopes.length > 0 && `Such a caller has the scope${scopes.length > 1 ? 's' : ''} ${listOf(scopes.map(code))}.`,
      rules.limits.length > 0 &&
        `Its address is its key, user and account for the limits${plan ? `, on the plan ${code(plan)}` : ''}. ` +
          'IPv6 addresses count by their /64 network. Callers with a key share none of these budgets, even at the same address.',
      'It owns nothing, and has no credits or files.',
      'A key that is not valid gets 401. It never counts as no key.',
    ),
  )
}
