// Holds imported tools to the compiler's own checks, so that one odd operation costs no more than itself.
import { checkSpec } from '../compile.js'
import { type Path, Report } from '../diagnostics.js'
import { filterEntries, type JsonObject, own, plainCopy } from '../json.js'
import type { Schema } from '../json-schema.js'
import { listedSchema } from '../schema/listed.js'
import { portableRoot } from '../schema/portable.js'
import { asSchema } from '../schema/walk.js'
import { usedSchemas } from './references.js'
import { exampleFor, sharedNameIn } from './schema/example.js'
import { withBodyInPlace } from './share.js'
import type { ImportedSource, ImportedSpec, ImportedTool } from './source.js'
import { SCOPES } from './starter.js'

const MAX_ROUNDS = 4
/** The checks keep each tool's validator, so all at once would take much memory. */
const BATCH = 250

interface Problem {
  /** Within the tool. */
  path: Path
  message: string
}

export interface Verified extends ImportedSource {
  /** What each tool adds to `tools/list`, by its key. */
  listedBytes: Map<string, number>
}

/** Mends the tools that the compiler would refuse, and skips those that cannot be mended. */
export function verified(source: ImportedSource, kind: 'rest' | 'mcp'): Verified {
  const listedBytes = new Map<string, number>()
  const tools = new Map(source.tools.map((tool) => [tool.key, tool]))
  const skipped = [...source.skipped]
  let pending = source.tools
  for (let round = 1; pending.length > 0; round++) {
    const problems = inBatches(pending, BATCH, (batch) => problemsOf(batch, source.schemas, kind, listedBytes))
    pending = pending.flatMap((tool) => {
      const found = problems.get(tool.name)
      if (!found) return []
      const spec = round < MAX_ROUNDS ? mended(tool.spec, found, source.schemas) : undefined
      if (spec) return tools.set(tool.key, { ...tool, spec }).get(tool.key) ?? []
      tools.delete(tool.key)
      skipped.push({ method: tool.method, path: tool.path, reason: `The compiler refuses it: ${found[0]?.message}` })
      return []
    })
  }
  return { ...source, tools: [...tools.values()], skipped, listedBytes }
}

type Problems = Map<string, Problem[]>

/** If the checks throw, smaller batches find the tool that is the cause. */
function inBatches(tools: readonly ImportedTool[], size: number, check: (batch: ImportedTool[]) => Problems): Problems {
  const batches = Array.from({ length: Math.ceil(tools.length / size) }, (_, at) =>
    tools.slice(at * size, (at + 1) * size),
  )
  const entries = batches.flatMap((batch): [string, Problem[]][] => {
    try {
      return [...check(batch)]
    } catch (error) {
      if (batch.length > 1) return [...inBatches(batch, Math.ceil(batch.length / 4), check)]
      return batch.map(({ name }) => [name, [{ path: ['input'], message: (error as Error).message }]])
    }
  })
  return new Map(entries)
}

function problemsOf(
  tools: readonly ImportedTool[],
  shared: Record<string, Schema>,
  kind: 'rest' | 'mcp',
  listedBytes: Map<string, number>,
): Problems {
  const used = usedSchemas(tools, shared)
  const resources = tools.flatMap(({ spec }) => Object.values(spec.ids ?? {}))
  const data: JsonObject = plainCopy({
    lintel: 1,
    name: 'imported',
    scopes: SCOPES,
    upstreams: { it: { [kind === 'mcp' ? 'mcp' : 'url']: 'https://example.com', headers: { Caller: '{account.id}' } } },
    resources: Object.fromEntries(resources.map((name) => [name, { ownedBy: 'upstream' }])),
    schemas: filterEntries(shared, (_, name) => used.has(name)),
    tools: Object.fromEntries(tools.map(({ name, spec }) => [name, { ...spec, upstream: 'it' }])),
  })
  // There is no file, so a mistake's position is the number of its path.
  const paths: Path[] = []
  const report = new Report((path) => ({ file: '', line: paths.push(path) - 1, column: 1 }), [])
  const { schemas } = checkSpec(data, report)

  const problems = new Map<string, Problem[]>()
  const blame = (name: string, problem: Problem): unknown =>
    problems.set(name, [...(problems.get(name) ?? []), problem])
  for (const { line, message } of report.diagnostics) {
    const [section, entry, ...path] = paths[line] ?? []
    if (section === 'tools' && entry !== undefined) blame(String(entry), { path, message })
    if (section !== 'schemas') continue
    for (const { name, spec } of tools) {
      const side = (['output', 'input'] as const).find((one) => usedSchemas(spec[one], shared).has(String(entry)))
      if (side) blame(name, { path: [side], message })
    }
  }
  for (const { name, key, spec } of tools.filter((tool) => !problems.has(tool.name))) {
    const { input, output } = schemas.get(name) ?? {}
    const listed = [input, output].map((one) => one && listedSchema(portableRoot(one, { open: one === output })))
    listedBytes.set(key, Buffer.byteLength(JSON.stringify([name, spec.title, spec.description, listed])))
  }
  return problems
}

/** Gives up the rules that are in the way. The upstream still holds a call to them. */
function mended(spec: ImportedSpec, problems: Problem[], shared: Record<string, Schema>): ImportedSpec | undefined {
  const next = { ...spec }
  for (const { path } of problems) {
    const [key, step] = path
    if (key === 'output') next.output = { type: 'object' }
    else if ((key === 'example' || key === 'input') && next.input) {
      const field = key === 'example' ? step : path[2]
      const input = withBodyInPlace(next.input, shared)
      const properties = Object.entries(input.properties ?? {}).map(([name, schema]) => [
        name,
        name === (field ?? name) ? typeAlone(asSchema(schema), shared) : schema,
      ])
      next.input = { ...input, properties: Object.fromEntries(properties) }
      const given = filterEntries(next.example ?? {}, (_, name) => name !== (field ?? name))
      next.example = exampleFor(next.input, shared, { given, wanted: Object.keys(spec.example ?? {}) })
    } else return undefined
  }
  return next
}

function typeAlone(schema: Schema, shared: Record<string, Schema>): Schema {
  const whole = { ...(schema.$ref && own(shared, sharedNameIn(schema.$ref))), ...schema }
  return filterEntries(whole, (_, keyword) => ['type', 'description', 'contentEncoding'].includes(keyword))
}
