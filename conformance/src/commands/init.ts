import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { stringify } from 'yaml'
import { parseContract } from '../config/contract.js'
import { SetupError, Source } from '../config/document.js'
import { Hooks } from '../config/hooks.js'
import { targetOf, urlMistake } from '../config/target.js'
import { counted } from '../config/units.js'
import { valueAt } from '../json.js'
import { describeReply } from '../reports/evidence.js'
import type { Tool } from '../run/catalog.js'
import { Progress } from '../run/progress.js'
import { Run } from '../run/run.js'
import { Failure } from '../run/verdict.js'
import type { Secrets } from '../secrets.js'
import { resultIn } from '../wire/messages.js'
import type { Io } from './io.js'

/** One line of YAML, whatever the server put in the value. */
function inline(value: unknown): string {
  const options = { collectionStyle: 'flow', lineWidth: 0, blockQuote: false, doubleQuotedAsJSON: true } as const
  const text = stringify(value, options).trim()
  return text.includes('\n') ? JSON.stringify(value) : text
}

function draftTool({ name, listed, kind, destructive, openWorld, input, example, guessed }: Tool): string {
  const summary = String(listed?.description ?? '')
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .slice(0, 110)
    .trim()
  const fields = Object.keys(input.properties ?? {})
  const ids = fields.filter((field) => /^(id|\w*[a-z]Id|\w+_id)$/.test(field))
  const resourceOf = (field: string): string => field.replace(/_?id$/i, '') || 'thing'
  const lines = [
    summary && `# ${summary}`,
    `kind: ${kind}${listed?.annotations?.readOnlyHint === undefined ? '   # a guess: reading, if it changes nothing' : ''}`,
    destructive && 'destructive: true',
    openWorld && 'openWorld: true',
    '# scopes: []',
    ids.length > 0 && `# ids: ${inline(Object.fromEntries(ids.map((field) => [`/${field}`, resourceOf(field)])))}`,
    fields.includes('maxCredits') && 'paid: {}   # add exampleCost, the quote for the example',
    `${guessed ? '# ' : ''}example: ${inline(example ?? {})}`,
  ]
  return [`  ${inline(name)}:`, ...lines.filter(Boolean).map((line) => `    ${line}`)].join('\n')
}

function draftContract(name: string, protocols: string[], tools: Tool[]): string {
  return `# What the server promises. What is left out is not checked, so uncomment what is true of it.
lintel: 1
name: ${inline(name)}
protocols: ${inline(protocols)}

# http:
#   maxBodyBytes: 256 KiB
#   maxBatch: 10
#   accept: strict               # or lenient
#   health: /health
#   postOnly: true
#   rejectsForeignOrigin: true
#   oauth: true

# missingScope: http             # or tool-error
# scopes:
#   read: {}
#   write: { implies: [read] }

# limits:
#   key-messages: { counts: messages, per: key, max: 120, window: 60s, refusal: http, algorithm: sliding }
#   daily-calls: { counts: calls, per: account, max: 1000, period: day }

# resources:                     # what belongs to one account; name them under each tool's ids
#   note: { source: { tool: create_note, at: /noteId }, read: get_note, remove: delete_note }

# credits:
#   balance: { tool: get_credits, at: /balance }

tools:${tools.length === 0 ? ' {}' : ''}
${tools.map(draftTool).join('\n')}
`
}

function draftTarget(url: string): string {
  return `# A deployment to check. Use test accounts: the kit drains their limits.
url: ${inline(url)}
contract: ./contract.yaml

# Left out, the kit only reads.
# allow: { writes: true, spend: 100 }

keys:
  primary:                       # keys of one account, with every scope
    - \${MCP_KEY}
    - \${MCP_KEY_2:-}
    - \${MCP_KEY_3:-}
  other: \${MCP_OTHER_KEY:-}      # another account
  revoked: \${MCP_REVOKED_KEY:-}
  # scoped:
  #   - { token: "\${MCP_READ_KEY}", scopes: [read] }
`
}

export async function init(url: string, directory: string, io: Io, secrets: Secrets): Promise<void> {
  const [contractFile, targetFile] = [join(directory, 'contract.yaml'), join(directory, 'target.yaml')]
  const existing = [contractFile, targetFile].find((file) => existsSync(file))
  const token = io.env.MCP_KEY?.trim()
  if (urlMistake(url)) throw new SetupError(`The URL ${urlMistake(url)}`)
  if (existing) throw new SetupError(`${existing} exists. Move it, or choose another folder with --dir.`)

  const target = targetOf({ url, keys: { primary: token || 'no-key-given' } }, secrets)
  const contract = parseContract(new Source('draft', 'lintel: 1\nname: draft'))
  const run = new Run({
    target,
    contract,
    secrets,
    hooks: new Hooks(),
    seed: 0,
    progress: new Progress(io.err, io.signal),
  })
  try {
    await run.connect()
    const { opening } = await run.client.session({ key: target.key })
    const name = valueAt(opening && resultIn(opening), ['serverInfo', 'name']) || new URL(url).hostname
    mkdirSync(directory, { recursive: true })
    writeFileSync(contractFile, secrets.mask(draftContract(String(name), await run.revisions(), run.tools)))
    writeFileSync(targetFile, draftTarget(url))
  } catch (error) {
    if (error instanceof SetupError && !token) throw new SetupError(`${error.message}\nPut a key in MCP_KEY.`)
    if (!(error instanceof Failure)) throw error
    throw new SetupError(
      `Expected ${error.expected}, but received ${error.reply && describeReply(error.reply).slice(0, 500)}`,
    )
  } finally {
    run.client.transport.close()
  }
  io.out(`Wrote ${contractFile} with ${counted(run.tools.length, 'tool')}, and ${targetFile}.`)
  io.out(`Fill in what the server promises, then: lintel-conformance run ${targetFile}`)
}
