import { variablesIn } from '../../../definition/upstreams.js'
import { own } from '../../json.js'
import { applyImport, type Outcome } from '../apply.js'
import { listed } from '../report.js'
import { shortened } from '../schema/describe.js'
import { SchemaImporter } from '../schema/importer.js'
import { asForeign } from '../schema/level.js'
import { type BodyFields, shareBodies, shareRepeats } from '../share.js'
import { type ImportedTool, keyOf } from '../source.js'
import { type ImportOptions, openTarget, type Target } from '../target.js'
import { type ApiDocument, readDocument, Unservable } from './document.js'
import { namesOf } from './names.js'
import { type ApiOperation, operationsOf } from './operations.js'
import { requestPath } from './path.js'
import { inferResources } from './resources.js'
import { securityNote, withheldBy } from './security.js'
import { type Candidate, isAskedFor, selected } from './select.js'
import { mainAddress, prefixOf } from './servers.js'
import { toolOf } from './tool.js'

const MAX_INSTRUCTIONS = 500

export async function importOpenApi(file: string, options: ImportOptions): Promise<Outcome> {
  const document = await readDocument(file)
  const { operations, unreadable: skipped } = operationsOf(document)
  const candidates = candidatesOf(operations)
  const info = asForeign(document.root.info)
  const title = shortened(String(info.title ?? ''), 200)
  const target = openTarget(options, { kind: 'rest', title, keys: candidates.map(({ key }) => key) })
  const wanted = selected(candidates, target)
  // The upstream stays the server that it was, whatever is added later.
  const recorded = wanted.filter(({ key }) => own(target.earlier?.tools, key))
  const address = mainAddress(
    document,
    (recorded.length > 0 ? recorded : wanted).map(({ operation }) => operation),
  )

  const importer = new SchemaImporter(document.resolve)
  const context = { document, importer, isWithheld: withheldBy(document, target), headers: Object.keys(target.headers) }
  const bodies = new Map<ImportedTool, BodyFields>()
  for (const candidate of wanted) {
    const { operation, name, key } = candidate
    const { method, path } = operation
    try {
      const whole = requestPath(prefixOf(document, operation, address) + path.replace(/^\/?/, '/'))
      const { spec, body } = toolOf(operation, whole, context)
      bodies.set({ key, name, method, path, spec, isAskedFor: isAskedFor(candidate, target) }, body)
    } catch (error) {
      const { message } = error as Error
      skipped.push({ method, path, reason: error instanceof Unservable ? message : `It cannot be read: ${message}.` })
    }
  }
  const tools = [...bodies.keys()]
  const resources = target.namesCaller ? inferResources(tools, importer.shared) : {}
  shareBodies(bodies, importer.shared)
  shareRepeats(tools, importer.shared)

  const about = shortened(info.description, MAX_INSTRUCTIONS)
    .split('\n\n')
    .find((part) => /^\p{L}/u.test(part))
  const notes = [
    referenceNote(document, importer.flattener.broken),
    securityNote(document, target),
    addressNote(address, target),
  ]
  return applyImport(target, {
    instructions: [title && `The tools of ${title.replace(/\.$/, '')}.`, about].filter(Boolean).join(' ') || undefined,
    address: /^https?:\/\//.test(address) ? address : `https://HOST${address.replace(/^[^/]*/, '')}`,
    tools,
    schemas: importer.shared,
    resources,
    skipped,
    notes: notes.filter((note) => note !== undefined),
  })
}

function candidatesOf(operations: readonly ApiOperation[]): Candidate[] {
  const names = namesOf(operations)
  const keys = new Set<string>()
  return operations.map((operation) => {
    const { method, path } = operation
    const usual = keyOf(`${method} ${requestPath(path)}`)
    // Some documents give one request several meanings, told apart by a fragment or by a placeholder's name.
    const key = keys.has(usual) || path.includes('#') ? `${usual} as ${path}` : usual
    keys.add(key)
    return { operation, name: names.get(operation) as string, key }
  })
}

function referenceNote({ unread }: ApiDocument, broken: ReadonlySet<string>): string | undefined {
  const lost = [...broken].filter((reference) => reference.startsWith('#') || unread.length === 0)
  const reasons = [...unread, ...lost.map((reference) => `${reference} leads nowhere.`)]
  if (reasons.length === 0) return undefined
  return `Some references were not followed. A schema behind one takes any value:\n${listed(reasons)}`
}

function addressNote(address: string, target: Target): string | undefined {
  const [variable] = variablesIn(target.address)
  const path = address.replace(/^[^/]*(\/\/[^/]*)?/, '')
  if (variable === undefined || path === '') return undefined
  return `The tools' paths are added to ${variable}, so it must end as the document's server does, in ${path}.`
}
