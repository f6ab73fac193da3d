import { suggest } from '../../definition/suggest.js'
import type { Path, Report } from '../diagnostics.js'
import { isEmpty, mapValues, own } from '../json.js'
import type { Schema } from '../json-schema.js'
import { slownessOf } from '../patterns/plan.js'
import { closeObjects } from '../schema/close.js'
import { type Inspect, inlineSchema } from '../schema/inline.js'
import { withStringsUntrusted } from '../schema/shape.js'
import { type CompiledSchema, compileSchema, FORMATS } from '../schema/validator.js'
import { asSchema, BRANCHES, mapSubschemas, typesOf, withBranches } from '../schema/walk.js'
import type { Spec, ToolSpec } from '../spec.js'
import { isUntrusted } from '../upstreams.js'
import { describeProblem } from './example.js'

/** A tool's schemas as they are enforced: inlined and closed. One with a mistake is undefined. */
export interface ToolSchemas {
  input?: Schema
  output?: Schema
  inputValidator?: CompiledSchema
  /** What is listed for a tool with `portable: false`. */
  inputAsWritten?: Schema
}

const REPLAY_FIELDS = {
  idempotencyKey: {
    type: 'string',
    minLength: 1,
    maxLength: 200,
    description:
      'A unique string for this piece of work. Reuse it when you retry: you get the first result, and the work is not done twice.',
  },
}

const PAID_FIELDS = {
  maxCredits: {
    type: 'integer',
    minimum: 0,
    description:
      'The most credits that this call may spend. If it could cost more, it is refused and nothing is spent.',
  },
  idempotencyKey: {
    type: 'string',
    minLength: 1,
    maxLength: 200,
    description:
      'A unique string for this piece of work. Reuse it when you retry: you get the first result and are charged once.',
  },
}

const METERED_FIELDS = {
  ...PAID_FIELDS,
  maxCredits: {
    ...PAID_FIELDS.maxCredits,
    description:
      'The most credits that this call may spend. They are held while it runs, and it is charged only what it used.',
  },
}

function addedFields({ paid, replay }: ToolSpec): Record<string, Schema> {
  if (paid) return paid.metered ? METERED_FIELDS : PAID_FIELDS
  return replay ? REPLAY_FIELDS : {}
}

const BOUNDS = { minimum: 'maximum', minLength: 'maxLength', minItems: 'maxItems', minProperties: 'maxProperties' }

export function checkSchemas(spec: Spec, report: Report): Map<string, ToolSchemas> {
  const inline = (path: Path): Schema | undefined => {
    let sound = true
    const inspect: Inspect = (schema, at, partial) => {
      sound = checkPatterns(schema, at, report) && sound
      checkKeywords(schema, at, report)
      if (!partial) checkRequired(schema, at, report)
    }
    const schema = inlineSchema(spec, path, report, inspect)
    return sound ? schema : undefined
  }
  const root = (path: Path, reserved: readonly string[]): Schema | undefined => {
    const schema = inline(path)
    return schema && checkRoot(schema, path, reserved, report) ? { type: 'object', ...schema } : undefined
  }

  for (const name of Object.keys(spec.schemas)) inline(['schemas', name])
  const entries = Object.entries(spec.tools).map(([name, tool]): [string, ToolSchemas] => {
    const written = root(['tools', name, 'input'], Object.keys(addedFields(tool)))
    const input = written && enforcedInput(written, tool)
    const declared =
      tool.output === undefined ? undefined : root(['tools', name, 'output'], ['_untrusted', '_untrustedNotice'])
    const output = declared && isUntrusted(tool, spec) ? withStringsUntrusted(declared) : declared
    const inputValidator = input && compileSchema(input, 'input')
    const inputAsWritten = written && tool.portable === false ? asWritten(name, tool, written, report) : undefined
    return [name, { input, output: output && closeObjects(output), inputValidator, inputAsWritten }]
  })
  return new Map(entries)
}

function enforcedInput(written: Schema, tool: ToolSpec): Schema {
  const listsFields = tool.input === undefined || withBranches(written).some((form) => form.properties)
  const schema = listsFields ? { ...written, properties: written.properties ?? {} } : written
  return withAddedFields(closeObjects(schema), tool)
}

function withAddedFields(schema: Schema, tool: ToolSpec): Schema {
  const added = addedFields(tool)
  if (isEmpty(added)) return schema
  const required = tool.paid && { required: [...(schema.required ?? []), 'maxCredits'] }
  return { ...withRoomFor(added, schema), properties: { ...schema.properties, ...added }, ...required }
}

/** A branch that rules on other fields, as each of Zod's does, would refuse these. */
function withRoomFor(added: Record<string, Schema>, schema: Schema): Schema {
  return mapSubschemas(schema, (child, keyword) => {
    if (!BRANCHES.has(keyword)) return child
    const branch = withRoomFor(added, child)
    const isRuled = 'additionalProperties' in branch || 'unevaluatedProperties' in branch
    return isRuled ? { ...branch, properties: { ...branch.properties, ...mapValues(added, () => ({})) } } : branch
  })
}

function asWritten(name: string, tool: ToolSpec, inlined: Schema, report: Report): Schema {
  const written = asSchema(tool.input)
  const path = ['tools', name, 'portable']
  if (JSON.stringify(written).includes('"$ref":"#/schemas/')) {
    report.add('conflict', path, "is false, and a client cannot follow '#/schemas/NAME'. Move that schema to $defs.")
  }
  if (Object.values(written.properties ?? {}).some((field) => typeof field === 'boolean')) {
    report.add(
      'conflict',
      path,
      'is false, and clients reject a field whose schema is true or false. Write {} for true.',
    )
  }
  const closedForms = (schema: Schema): number =>
    withBranches(schema).filter((form) => form.additionalProperties === false).length
  const [added] = Object.keys(addedFields(tool))
  if (added && (JSON.stringify(written).includes('"$ref":"#"') || closedForms(inlined) > closedForms(written))) {
    const fix = 'Write the root out in full, and refer to $defs only from its fields.'
    report.add('conflict', path, `is false, and a $ref to or from the root leaves no place to list ${added}. ${fix}`)
  }
  return withAddedFields({ ...written, type: 'object' }, tool)
}

function checkRoot(schema: Schema, path: Path, reserved: readonly string[], report: Report): boolean {
  const forms = withBranches(schema)
  for (const name of reserved.filter((one) => forms.some((form) => own(form.properties, one) !== undefined))) {
    report.add('conflict', [...path, 'properties', name], 'is a field that Lintel adds. Remove or rename it.')
  }
  if (forms.flatMap(typesOf).every((type) => type === 'object') && !schema.enum && !('const' in schema)) return true
  const fix = 'Put the value in a field of an object.'
  report.add('schema', [...path, 'type'], `must be object: clients reject the whole tool list otherwise. ${fix}`)
  return false
}

function checkPatterns(schema: Schema, path: Path, report: Report): boolean {
  const patterns = Object.keys(schema.patternProperties ?? {}).map((key) => [key, 'patternProperties', key])
  if (schema.pattern !== undefined) patterns.push([schema.pattern, 'pattern'])
  const results = patterns.map(([pattern = '', ...steps]) => {
    try {
      const isKey = steps[0] === 'patternProperties'
      new RegExp(pattern, 'u')
      const slowness = slownessOf(pattern, isKey ? undefined : (schema.maxLength as number | undefined), isKey)
      if (slowness) report.add('schema', [...path, ...steps], slowness)
      return !slowness
    } catch (error) {
      report.add('schema', [...path, ...steps], `does not compile. ${(error as Error).message}.`)
      return false
    }
  })
  return results.every(Boolean)
}

function checkKeywords(schema: Schema, path: Path, report: Report): void {
  const mistake = (keyword: string, problem: string): void => report.add('schema', [...path, keyword], problem)
  for (const keyword of Object.keys(schema).filter((one) => one.startsWith('x-') && one !== 'x-untrusted')) {
    // A misspelt mark would leave other people's text unfenced, and nothing would show it.
    if (suggest(keyword, ['x-untrusted']))
      mistake(keyword, 'looks like a misspelling of x-untrusted. Correct or rename it.')
  }
  if ('x-mcp-header' in schema) mistake('x-mcp-header', 'makes calls from browsers fail. Remove it.')
  const types = typesOf(schema)
  if (schema['x-untrusted'] && types.length > 0 && !types.includes('string')) {
    mistake('x-untrusted', 'marks strings only. Put it on each string inside.')
  }
  for (const [least, most] of Object.entries(BOUNDS)) {
    if (Number(schema[least]) > Number(schema[most])) mistake(least, `is above ${most}, so nothing fits.`)
  }
  const { format, ...withoutFormat } = schema
  const isUnknownFormat = typeof format === 'string' && !FORMATS.includes(format)
  if (isUnknownFormat) {
    const fix = suggest(format, FORMATS) ?? 'To enforce it, write a pattern.'
    report.warn(
      'unknown-format',
      [...path, 'format'],
      `is not a format that Lintel checks, so any value passes. ${fix}`,
    )
  }
  if (schema.default != null) checkDefault(isUnknownFormat ? withoutFormat : schema, path, report)
}

/** A default that fails its own schema would refuse a call for a field that the caller never sent. */
function checkDefault(schema: Schema, path: Path, report: Report): void {
  try {
    const { validate } = compileSchema(schema, 'output')
    const [problem] = validate(schema.default) ? [] : (validate.errors ?? [])
    if (problem) report.add('schema', [...path, 'default'], `does not fit its schema: ${describeProblem(problem)}.`)
  } catch {
    // It has a $ref or a bad pattern. The first is seen through the example, and the second is already reported.
  }
}

function checkRequired(schema: Schema, path: Path, report: Report): void {
  const open = schema.additionalProperties || schema.patternProperties || schema.$ref
  const { properties = {} } = schema
  if (isEmpty(properties) || open || withBranches(schema).length > 1 || !typesOf(schema).includes('object')) return
  for (const [index, name] of (schema.required ?? []).entries()) {
    report.expectDeclared([...path, 'required', index], name, 'properties', properties)
  }
}
