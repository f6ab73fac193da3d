import { namesTheCaller, placeholdersIn } from '../../definition/upstreams.js'
import type { Path, Report } from '../diagnostics.js'
import { formatPointer, own, parsePointer } from '../json.js'
import type { Schema } from '../json-schema.js'
import { isSchema, partsOf, typesOf, valuesOf, withBranches } from '../schema/walk.js'
import type { Spec, ToolSpec } from '../spec.js'
import { writtenTemplatesOf } from '../upstreams.js'
import type { ToolSchemas } from './schemas.js'

/** A value in a tool's input. */
interface Field {
  /** As a pointer's, with `*` for an array's items. */
  steps: string[]
  /** Where its schema is, within the input's. */
  path: Path
  schema: Schema
}

const SILENCER = 'x-unchecked-id'
const MARK = `mark the field ${SILENCER}: true.`
const ID_WORD = /(^| )(id|uuid)$/

/** Warns of an input that looks like a resource's id and is not under `ids`, so that nothing checks whose it is. */
export function warnOfUnlistedIds(spec: Spec, schemas: ReadonlyMap<string, ToolSchemas>, report: Report): void {
  const nouns = nounsOf(spec)
  for (const [name, tool] of Object.entries(spec.tools)) {
    const { ids } = tool
    const input = schemas.get(name)?.input
    if (!input || report.isDiscarded(['tools', name, 'ids'])) continue
    const seen = Object.keys(ids).map(parsePointer)
    for (const field of fieldsBelow({ steps: [], path: [], schema: input }).filter(couldBeId)) {
      const resource = resourceOf(field, name, nouns)
      if (!resource || isLeftToUpstream(resource, tool, spec) || seen.some((pointer) => covers(pointer, field.steps)))
        continue
      seen.push(field.steps)
      report.warn(
        'unlisted-id',
        ['tools', name, 'input', ...field.path],
        `${uncheckedId(resource)} Add ${formatPointer(field.steps)}: ${resource} to the tool's ids, or ${MARK}`,
      )
    }
    for (const [part, schema] of Object.entries(partsOf(input))) {
      for (const field of fieldsBelow({ steps: [part], path: ['$defs', part], schema }).filter(couldBeId)) {
        const resource = resourceOf(field, name, nouns)
        const fix = `No pointer covers every level of a recursive schema, so check it in the handler, and ${MARK}`
        if (resource && !isLeftToUpstream(resource, tool, spec))
          report.warn('unlisted-id', ['tools', name, 'input', ...field.path], `${uncheckedId(resource)} ${fix}`)
      }
    }
  }
}

/** An upstream that answers as the caller checks every id that it is sent. */
function isLeftToUpstream(resource: string, tool: ToolSpec, { resources, upstreams }: Spec): boolean {
  const upstream = own(upstreams, tool.upstream ?? '')
  if (!upstream || !own(resources, resource)?.ownedBy) return false
  return writtenTemplatesOf(upstream).flatMap(placeholdersIn).some(namesTheCaller)
}

const uncheckedId = (resource: string): string =>
  `looks like an id of ${resource}, and nothing checks that it is the caller's.`

const covers = (pointer: readonly string[], steps: readonly string[]): boolean =>
  pointer.length === steps.length && pointer.every((step, index) => step === '*' || step === steps[index])

/** The fields and items at every depth, without those that are silenced. */
function fieldsBelow({ steps, path, schema }: Field): Field[] {
  const forms = withBranches(schema)
  const children = forms.flatMap((form) => [
    ...Object.entries(form.properties ?? {}).map(([name, child]) => ({ step: name, at: ['properties', name], child })),
    ...(form.prefixItems ?? []).map((child, index) => ({ step: `${index}`, at: ['prefixItems', index], child })),
    { step: '*', at: ['items'], child: form.items },
  ])
  return children.flatMap(({ step, at, child }) => {
    if (!isSchema(child) || withBranches(child).some((form) => form[SILENCER] === true)) return []
    const field = { steps: [...steps, step], path: [...path, ...at], schema: child }
    return [field, ...fieldsBelow(field)]
  })
}

function couldBeId({ schema }: Field): boolean {
  const types = withBranches(schema).flatMap(typesOf)
  if (valuesOf(schema) || schema.$ref || schema.items || schema.properties) return false
  return types.length === 0 || types.some((type) => ['string', 'integer', 'number'].includes(type))
}

/** Lower-case words with their endings cut, so that `categoryIDs` and `categories_id` are the same. */
function wordsOf(name: string): string {
  const words = name.replace(/(ID|UUID)s$/, '$1').match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g) ?? []
  const stem = (word: string): string => word.replace(/(ies|y)$/, 'i').replace(/(?<=..)[es]+$/, '')
  return words.map((word) => stem(word.toLowerCase())).join(' ')
}

/** The names on the way to a field, nearest first. An array's items go by the array's name. */
const namesOf = (steps: readonly string[]): string[] =>
  steps
    .filter((step) => !/^(\*|\d+)$/.test(step))
    .map(wordsOf)
    .reverse()

/** What the spec calls each resource, longest first: its name, its table, and the fields known to hold its ids. */
function nounsOf({ resources, tools }: Spec): [noun: string, resource: string][] {
  const declared = Object.entries(resources).flatMap(([name, { table }]) =>
    [name, table?.split('.').at(-1) ?? name].map((noun): [string, string] => [wordsOf(noun), name]),
  )
  const known = Object.values(tools)
    .flatMap(({ ids }) => Object.entries(ids))
    .flatMap(([pointer, resource]): [string, string][] => {
      const [name = ''] = namesOf(parsePointer(pointer))
      return ID_WORD.test(name) ? [[name.replace(ID_WORD, ''), resource]] : []
    })
  const firstOfEach = new Map<string, string>()
  for (const [noun, resource] of [...declared, ...known]) if (!firstOfEach.has(noun)) firstOfEach.set(noun, resource)
  return [...firstOfEach].filter(([noun]) => noun !== '').sort(([a], [b]) => b.length - a.length)
}

function resourceOf({ steps, schema }: Field, tool: string, nouns: readonly [string, string][]): string | undefined {
  const [name = '', parent] = namesOf(steps)
  const find = (fits: (noun: string) => boolean): string | undefined => nouns.find(([noun]) => fits(noun))?.[1]
  const endingIn = (words: string): string | undefined =>
    find((noun) => words.endsWith(noun) && (words.at(-noun.length - 1) ?? ' ') === ' ')
  if (!ID_WORD.test(name)) {
    // A field called `note` is as likely to hold text, unless its schema says otherwise.
    const byFormat = withBranches(schema).some(({ format }) => format === 'uuid') ? endingIn(name) : undefined
    return byFormat ?? (name.endsWith('id') ? endingIn(wordsOf(name.slice(0, -2))) : undefined)
  }
  const subject = name.replace(ID_WORD, '')
  if (subject !== '') return endingIn(subject)
  // A bare `id` is of the object that holds it or, at the top, of what the tool is named after.
  const ofTool = ` ${wordsOf(tool)} `
  return parent === undefined ? find((noun) => ofTool.includes(` ${noun} `)) : endingIn(parent)
}
