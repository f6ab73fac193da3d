import { stringify } from 'yaml'
import type { Contract, Resource } from '../config/contract.js'
import type { Limit } from '../config/limit.js'
import { type Target, takesKeys } from '../config/target.js'
import type { Tool } from '../tools/tool.js'

/** What `init` has learnt of a server that publishes no contract. */
export interface Findings {
  contract: Contract
  protocols: string[]
  /** The server agrees to this revision, but lacks what it requires. */
  unkept?: string
  tools: Tool[]
  /** The tools whose example the server has served. */
  served: Set<string>
}

type Line = string | false | undefined

/** One line of YAML, whatever the server put in the value. */
function inline(value: unknown): string {
  const options = { collectionStyle: 'flow', lineWidth: 0, blockQuote: false, doubleQuotedAsJSON: true } as const
  const text = stringify(value, options).trim()
  return text.includes('\n') ? JSON.stringify(value) : text
}

const guess = (line: string, doubt = ''): string => `${line}   # a guess${doubt && `: ${doubt}`}`

function block(heading: string, lines: Line[]): string {
  return [heading, ...lines.flatMap((line) => (line ? line.split('\n') : [])).map((line) => `  ${line}`)].join('\n')
}

function draftTool(tool: Tool, isServed: boolean): string {
  const { name, listed, kind, destructive, openWorld, ids, example, takesCap } = tool
  const hints = listed?.annotations ?? {}
  const summary = String(listed?.description ?? '')
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .slice(0, 110)
    .trim()
  const stated = (line: string, hint: unknown, doubt: string): string =>
    hint === undefined ? guess(line, doubt) : line
  return block(`${inline(name)}:`, [
    summary && `# ${summary}`,
    stated(`kind: ${kind}`, hints.readOnlyHint, 'reading only if it changes nothing'),
    destructive && stated('destructive: true', hints.destructiveHint, 'remove it if the tool only adds'),
    (openWorld || hints.openWorldHint === undefined) &&
      stated(`openWorld: ${openWorld}`, hints.openWorldHint, 'true if it reaches outside the service'),
    '# scopes: []',
    Object.keys(ids).length > 0 && guess(`ids: ${inline(ids)}`),
    takesCap && 'paid: {}   # add exampleCost, the quote for the example',
    `${isServed ? '' : '# '}example: ${inline(example ?? {})}`,
  ])
}

function draftResource([name, { source, read, remove }]: [string, Resource]): string {
  return block(guess(`${inline(name)}:`, 'private to its account. If all may see it, add visibility: members'), [
    guess(`source: ${inline(source)}`),
    read && guess(`read: ${inline(read)}`),
    remove && guess(`remove: ${inline(remove)}`),
  ])
}

function draftLimit({ name, counts, per, max, window, algorithm, burst, refusal }: Limit): string {
  return guess(
    `${name}: ${inline({ counts, per, max, window, algorithm, burst, refusal })}`,
    'from RateLimit-Policy, which gives no per',
  )
}

const SAMPLE_LIMITS = `# limits:
#   key-messages: { counts: messages, per: key, max: 120, window: 60s, refusal: http, algorithm: sliding }
#   daily-calls: { counts: calls, per: account, max: 1000, period: day }`
const SAMPLE_RESOURCES = `# resources:                     # what belongs to one account; name them under each tool's ids
#   note: { source: { tool: create_note, at: /noteId }, read: get_note, remove: delete_note }`

export function draftContract({ contract, protocols, unkept, tools, served }: Findings): string {
  const { name, auth, http, limits } = contract
  const resources = Object.entries(contract.resources)
  const drafted = tools.map((tool) => draftTool(tool, served.has(tool.name)))
  return `# What the server promises. What is left out is not checked, so uncomment what is true of it, and check each guess.
lintel: 1
name: ${inline(name)}
protocols: ${inline(protocols)}${unkept ? `   # it agrees to ${unkept} too, but takes no batches` : ''}

${block('auth:', [
  'uniform: false   # true, if a revoked or expired key gets the same answer as an unknown one',
  auth.anonymous && 'anonymous: true   # a client can connect without a key',
])}

${http.oauth || http.rateLimitHeaders ? 'http:' : '# http:'}
  ${http.oauth ? '' : '# '}oauth: true
  ${http.rateLimitHeaders ? '' : '# '}rateLimitHeaders: true
  # maxBodyBytes: 256 KiB
  # maxBatch: 10
  # accept: strict               # or lenient
  # health: /health
  # postOnly: true
  # rejectsForeignOrigin: true

# missingScope: http             # or tool-error, or rpc-error
# scopes:
#   read: {}
#   write: { implies: [read] }

${limits.length > 0 ? block('limits:', limits.map(draftLimit)) : SAMPLE_LIMITS}

${resources.length > 0 ? block('resources:', resources.map(draftResource)) : SAMPLE_RESOURCES}

# credits:
#   balance: { tool: get_credits, at: /balance }

${tools.length > 0 ? block('tools:', drafted) : 'tools: {}'}
`
}

export function draftTarget(target: Target, namesContract: boolean): string {
  const { url, keyHeader, allow } = target
  const keys = `${keyHeader ? `auth: ${inline({ header: keyHeader })}\n` : ''}keys:
  primary:                       # keys of one account, with every scope
    - \${MCP_KEY}
    - \${MCP_KEY_2:-}
    - \${MCP_KEY_3:-}
  other: \${MCP_OTHER_KEY:-}      # another account
  revoked: \${MCP_REVOKED_KEY:-}
  # scoped:
  #   - { token: "\${MCP_READ_KEY}", scopes: [read] }`
  return `# A deployment to check. Use test accounts: the kit drains their limits.
url: ${inline(url)}
${namesContract ? '' : '# '}contract: ./contract.yaml

# Left out, the kit only reads.
${allow.writes ? 'allow: { writes: true }' : '# allow: { writes: true, spend: 100 }'}

${takesKeys(target) ? keys : 'auth: none'}
`
}
