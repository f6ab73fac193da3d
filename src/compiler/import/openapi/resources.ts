// Finds the ids in paths, and the tools that make, read and remove what they stand for.
import { formatPointer, own } from '../../json.js'
import type { Schema } from '../../json-schema.js'
import { asSchema, typesOf, withBranches } from '../../schema/walk.js'
import { sharedNameIn } from '../schema/example.js'
import { freeName, type ImportedSource, type ImportedTool, keyOf } from '../source.js'
import { singular, wordsIn } from './names.js'

const ID_WORD = /(id|name)$|^(identifier|pk|key|slug|number|token|ref|code|handle|login|email)$/

/** An id in a path, such as that of `/projects/{}/tasks`. */
interface Use {
  tool: ImportedTool
  field: string
  collection: string
  noun: string
  isLast: boolean
}

const pathOf = ({ spec }: ImportedTool): string =>
  (spec.request ?? '').replace(/^\S+ |\?.*/g, '').replace(/(\.json|\/)$/, '')

const nounsOf = (collection: string): string[] =>
  collection
    .split('/')
    .map((segment) => singular(wordsIn(segment).join('_')))
    .filter((noun) => /^[a-z]/.test(noun) && !/^(v\d+|api)$/.test(noun))

function canBeId(schema: Schema): boolean {
  const forms = withBranches(schema)
  const types = forms.flatMap(typesOf).filter((type) => type !== 'null')
  const isOneOfFew = forms.some((form) => form.enum || /^(date|float|double)/.test(String(form.format)))
  return types.length > 0 && types.every((type) => ['string', 'integer', 'number'].includes(type)) && !isOneOfFew
}

/** Documents that are made from JavaScript's types call every integer a number, and an id cannot be one. */
function makeWhole(schema: Schema): void {
  const whole = (type: string): string => (type === 'number' ? 'integer' : type)
  for (const form of withBranches(schema))
    form.type &&= Array.isArray(form.type) ? form.type.map(whole) : whole(form.type)
}

/** Gives the tools their `ids`, and returns the resources. */
export function inferResources(
  tools: readonly ImportedTool[],
  shared: Record<string, Schema>,
): ImportedSource['resources'] {
  const creators = new Map(tools.filter(({ method }) => method === 'POST').map((tool) => [keyOf(pathOf(tool)), tool]))
  const byNoun = new Map<string, Use[]>()
  for (const use of tools.flatMap((tool) => usesIn(tool, creators)))
    byNoun.set(use.noun, [...(byNoun.get(use.noun) ?? []), use])

  const resources: ImportedSource['resources'] = {}
  for (const [noun, all] of byNoun) {
    // Things of one name that are made in several places, as comments often are, are several kinds of thing.
    const collections = [...new Set(all.map(({ collection }) => collection))].sort((a, b) => a.length - b.length)
    const isOneKind = collections.filter((one) => creators.has(one)).length < 2
    for (const group of isOneKind ? [collections] : collections.map((one) => [one])) {
      const uses = group.flatMap((collection) => all.filter((use) => use.collection === collection))
      const wanted = isOneKind
        ? noun
        : nounsOf(group[0] as string)
            .slice(-2)
            .join('_') || noun
      const name = freeName(wanted, (one) => Object.hasOwn(resources, one) || (one !== noun && byNoun.has(one)))
      for (const { tool, field } of uses) addId(tool, field, name)

      const elsewhere = isOneKind
        ? [...creators].filter(([path]) => nounsOf(path.replace(/.*\//, '')).join() === noun)
        : []
      const makers = [...group.flatMap((one) => creators.get(one) ?? []), ...elsewhere.map(([, tool]) => tool)]
      const source = makers.flatMap((tool) => sourceIn(tool, uses[0] as Use, shared))[0]
      const toolFor = (method: string): string | undefined =>
        uses.find(({ tool, isLast }) => isLast && tool.method === method)?.tool.name
      resources[name] = { ownedBy: 'upstream', source, read: toolFor('GET'), remove: toolFor('DELETE') }
    }
  }
  for (const tool of tools) addRequiredIds(tool, resources)
  return resources
}

function usesIn(tool: ImportedTool, creators: ReadonlyMap<string, unknown>): Use[] {
  const segments = pathOf(tool).split('/')
  return segments.flatMap((segment, index): Use[] => {
    const [, field, suffix] = /^\{([^{}]+)\}([.:][^{}]*)?$/.exec(segment) ?? []
    if (field === undefined || !canBeId(asSchema(own(tool.spec.input?.properties, field)))) return []
    const collection = keyOf(segments.slice(0, index).join('/'))
    const words = wordsIn(field)
    const isIdWord = ID_WORD.test(words.at(-1) ?? '')
    const [before] = nounsOf(keyOf(segments[index - 1] ?? ''))
    const noun = before ?? (isIdWord ? nounsOf(words.slice(0, -1).join('_'))[0] || 'item' : undefined)
    if (noun === undefined || !(isIdWord || words.join('_') === noun || creators.has(collection))) return []
    return [{ tool, field, collection, noun, isLast: index === segments.length - 1 && !suffix?.startsWith(':') }]
  })
}

function addId(tool: ImportedTool, field: string, resource: string): void {
  const { example, ids, ...rest } = tool.spec
  makeWhole(asSchema(own(rest.input?.properties, field)))
  tool.spec = { ...rest, ids: { ...ids, [formatPointer([field])]: resource }, example }
}

/** No example can be valid without a real id in a required field such as `project_id`, and `ids` has the kit put one there. */
function addRequiredIds(tool: ImportedTool, resources: ImportedSource['resources']): void {
  const { input, ids } = tool.spec
  for (const field of input?.required ?? []) {
    const [, noun = ''] = /^(.+)_id$/.exec(wordsIn(field).join('_')) ?? []
    const { source } = own(resources, noun) ?? {}
    const isMadeElsewhere = source && 'tool' in source && source.tool !== tool.name
    const isListed = own(ids, formatPointer([field])) !== undefined
    if (isMadeElsewhere && !isListed && canBeId(asSchema(own(input?.properties, field)))) addId(tool, field, noun)
  }
}

/** Where a new thing's id is in the output: at the top, or in an envelope. */
function sourceIn(
  tool: ImportedTool,
  { field, noun }: Use,
  shared: Record<string, Schema>,
): { tool: string; at: string }[] {
  const fieldsOf = (schema: Schema): [string, Schema][] =>
    Object.entries((schema.$ref ? own(shared, sharedNameIn(schema.$ref)) : schema)?.properties ?? {}).map(
      ([name, one]) => [name, asSchema(one)],
    )
  const spelt = (name: string): string => wordsIn(name).join('_')
  const top = fieldsOf(tool.spec.output ?? {})
  const envelopes = top.filter(([name]) => ['data', 'result', 'item', noun].includes(spelt(name)))
  const places = [
    ...top.map(([name, schema]) => ({ steps: [name], schema })),
    ...envelopes.flatMap(([outer, one]) => fieldsOf(one).map(([name, schema]) => ({ steps: [outer, name], schema }))),
  ].filter(({ schema }) => canBeId(schema))
  const last = wordsIn(field).at(-1) ?? ''
  const names = [spelt(field), ID_WORD.test(last) ? last : '', `${noun}_id`, 'id', 'uuid']
  const found = names.flatMap((name) => places.filter(({ steps }) => spelt(steps.at(-1) ?? '') === name))[0]
  if (found) makeWhole(found.schema)
  return found ? [{ tool: tool.name, at: formatPointer(found.steps) }] : []
}
