import type { Definition } from '../../definition/definition.js'
import { formatPointer, own } from '../json.js'
import type { Schema } from '../json-schema.js'
import { code, plain, table } from '../markdown.js'
import { asSchema, isSchema } from '../schema/walk.js'
import { counted, listOf } from '../words.js'

interface Field {
  path: readonly string[]
  schema: Schema
  required: boolean
}

/** By pointer, what the schema alone does not say. */
interface Marks {
  ids?: Record<string, string>
  resources?: Definition['resources']
  untrusted?: readonly string[]
}

/** A portable schema's fields, nested ones too, or undefined if it lists none. */
export function fieldsTable(schema: Schema, marks: Marks): string | undefined {
  const rows = fieldsOf(schema, []).map((field) => [
    code(
      field.path
        .map((step) => (step === '*' ? '[]' : `.${step}`))
        .join('')
        .slice(1),
    ),
    typeInWords(field.schema),
    field.required ? 'yes' : '',
    notes(field, marks),
  ])
  const distinct = [...new Map(rows.map((row) => [row.join('|'), row])).values()]
  return distinct.length > 0 ? table(['Field', 'Type', 'Required', 'Notes'], distinct) : undefined
}

const formsOf = (schema: Schema): Schema[] => schema.anyOf?.map(asSchema).flatMap(formsOf) ?? [schema]

function fieldsOf(schema: Schema, path: readonly string[]): Field[] {
  const objects = formsOf(schema).filter((form) => form.properties)
  return formsOf(schema).flatMap((form) => {
    if (isSchema(form.items)) return fieldsOf(form.items, [...path, '*'])
    return Object.entries(form.properties ?? {}).flatMap(([name, child]) => {
      const required = objects.every((one) => one.required?.includes(name))
      const field = { path: [...path, name], schema: asSchema(child), required }
      return [field, ...fieldsOf(field.schema, field.path)]
    })
  })
}

const value = (json: unknown): string => code(JSON.stringify(json))

function typeInWords(schema: Schema): string {
  const words = formsOf(schema).flatMap((form) => {
    if (form.enum) return form.enum.map(value)
    if (form.type === 'array') return `array of ${typeInWords(asSchema(form.items))}`
    return form.format ? `${form.type} (${form.format})` : `${form.type ?? 'anything'}`
  })
  return listOf([...new Set(words)], 'or')
}

function notes({ path, schema }: Field, { ids, resources, untrusted }: Marks): string {
  const pointers = [formatPointer(path), formatPointer([...path, '*'])]
  const resource = pointers.map((pointer) => own(ids, pointer)).find(Boolean)
  const rule = resource ? own(resources, resource) : undefined
  const description = schema.description && plain(schema.description)
  return [
    description && (/[.!?]$/.test(description) ? description : `${description}.`),
    resource && `Identifies one ${plain(resource)}.`,
    rule?.ownedBy
      ? 'The service behind this one answers for it.'
      : rule?.visibility === 'user' && 'Only the user who made it sees it.',
    pointers.some((pointer) => untrusted?.includes(pointer)) && '**Untrusted.**',
    ...formsOf(schema).flatMap(constraints),
    'default' in schema && `Default ${value(schema.default)}.`,
    schema.deprecated && 'Deprecated.',
  ]
    .filter(Boolean)
    .join(' ')
}

function constraints(form: Schema): (string | false)[] {
  return [
    range(form.minimum, form.maximum),
    form.exclusiveMinimum !== undefined && `More than ${form.exclusiveMinimum}.`,
    form.exclusiveMaximum !== undefined && `Less than ${form.exclusiveMaximum}.`,
    form.multipleOf !== undefined && `A multiple of ${form.multipleOf}.`,
    range(form.minLength, form.maxLength, 'character'),
    range(form.minItems, form.maxItems, 'item'),
    form.uniqueItems === true && 'No repeats.',
    form.pattern !== undefined && `Matches ${code(form.pattern)}.`,
  ]
}

function range(least: unknown, most: unknown, unit?: string): string | false {
  const amount = (count: unknown): string => (unit ? counted(Number(count), unit) : `${count}`)
  if (least === undefined) return most !== undefined && `At most ${amount(most)}.`
  if (most === undefined) return `At least ${amount(least)}.`
  return least === most ? `Exactly ${amount(most)}.` : `${least} to ${amount(most)}.`
}
