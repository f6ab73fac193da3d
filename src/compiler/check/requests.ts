import { suggest } from '../../definition/suggest.js'
import {
  FORM,
  HEADER_NAME,
  isCallerValue,
  isJsonType,
  MULTIPART,
  type Placement,
  placeholdersIn,
} from '../../definition/upstreams.js'
import type { Path, Report } from '../diagnostics.js'
import type { Schema } from '../json-schema.js'
import { schemasAt, withBranches } from '../schema/walk.js'
import type { ToolSpec, UpstreamSpec } from '../spec.js'
import { fieldsOf, METHODS, parseRequest, placementsOf, placeOfOthers } from '../upstreams.js'
import type { ToolSchemas } from './schemas.js'

/** The transport writes these, and another value would break or smuggle a request. */
export const FRAMING = /^(content-length|transfer-encoding|connection|keep-alive|upgrade|te|trailer|expect)$/i
/** With these an agent could choose who it is, or which host or method is reached. */
const NO_INPUT = /^(host|authorization|proxy-authorization|cookie|x-http-method(-override)?|x-method-override)$/i

const LISTS: readonly Placement['style'][] = ['spaceDelimited', 'pipeDelimited', 'tabDelimited']
const STYLES: Record<Placement['in'], readonly Placement['style'][]> = {
  path: ['simple', 'label', 'matrix', ...LISTS],
  header: ['simple', ...LISTS],
  cookie: ['form'],
  query: ['form', 'deepObject', ...LISTS],
  body: ['form', 'deepObject', ...LISTS],
  'whole-body': ['form', 'deepObject'],
}

export function checkHeaderName(path: Path, name: string, report: Report): void {
  if (!HEADER_NAME.test(name)) report.add('invalid-value', path, 'must be the name of a header, such as X-Trace.')
  if (FRAMING.test(name)) report.add('conflict', path, 'is a header that Lintel writes itself. Remove it.')
}

/** Returns what the request says of the caller, or undefined if a mistake leaves that in doubt. */
export function checkRequest(
  path: Path,
  tool: ToolSpec,
  upstream: UpstreamSpec,
  { input, output }: ToolSchemas,
  report: Report,
): string[] | undefined {
  const at = [...path, 'request']
  const request = parseRequest(tool.request ?? '')
  if (!request) {
    const form = `a method and a path, such as "GET /emails/{id}". The methods are ${METHODS.join(', ')}.`
    if (tool.request !== undefined) report.add('invalid-value', at, `must be ${form}`)
    else if (!report.isDiscarded(at)) report.add('missing-key', path, `has no request. Add ${form}`)
    return undefined
  }
  if (tool.kind === 'reading' && ['PUT', 'PATCH', 'DELETE'].includes(request.method)) {
    report.add('conflict', at, `is a ${request.method}, and a reading call may be sent twice. Set kind: acting.`)
  }
  if (!input || report.hasDiscardedWithin([...path, 'send'])) return undefined

  const placements = placementsOf(tool, request.path, input)
  const fields = fieldsOf(input)
  const inPath = (name: string): Placement | undefined =>
    placements.find((one) => one.in === 'path' && one.name === name)
  const unplaced = placeholdersIn(request.path).filter((name) => !inPath(name))
  for (const name of unplaced.filter((one) => !isCallerValue(one))) {
    report.add(
      'placeholder',
      at,
      `uses {${name}}, which is not an input. ${suggest(name, fields) ?? 'Add it to input.'}`,
    )
  }

  const othersIn = placeOfOthers(request.method, placements)
  const others = fields
    .filter((field) => !placements.some((one) => one.field === field && one.value === undefined))
    .filter(
      (field) => !(field === 'maxCredits' && tool.paid) && !(field === 'idempotencyKey' && (tool.paid || tool.replay)),
    )
    .map((field): Placement => ({ field, name: field, in: othersIn }))
  const taken = new Set([
    ...Object.keys(upstream.headers).map((name) => `header ${name.toLowerCase()}`),
    ...[...Object.keys(upstream.query), ...new URLSearchParams(request.path.split('?')[1]).keys()].map(
      (name) => `query ${name}`,
    ),
  ])
  for (const placement of [...placements, ...others]) {
    const isStated = Object.hasOwn(tool.send, placement.field) && placements.includes(placement)
    const where = [...path, ...(isStated ? ['send'] : ['input', 'properties']), placement.field]
    const name = placement.in === 'header' ? placement.name.toLowerCase() : placement.name
    const slot = placement.in === 'whole-body' ? 'the whole body' : `${placement.in} ${name}`
    const problem = taken.has(slot)
      ? `would be sent as ${slot}, which the request has already. Remove one, or give it another name under send.`
      : problemOf(placement, tool, request.path, input, placements)
    taken.add(slot)
    if (problem) report.add('conflict', where, problem)
    if (placement.in === 'header') checkHeaderName(where, placement.name, report)
  }

  if (
    tool.replyAs !== undefined &&
    (tool.output === undefined || (output && !fieldsOf(output).includes(tool.replyAs)))
  ) {
    report.add(
      'undeclared',
      [...path, 'replyAs'],
      `names "${tool.replyAs}", which is not a field of output. Add it there.`,
    )
  }
  return [...unplaced, ...placements.flatMap(({ value = '' }) => placeholdersIn(value))]
}

function problemOf(
  placement: Placement,
  tool: ToolSpec,
  template: string,
  input: Schema,
  all: Placement[],
): string | undefined {
  const { field, name, style, encoding, value, in: place } = placement
  const { contentType = 'application/json' } = tool
  const fields = fieldsOf(input)
  if (value === undefined && !fields.includes(field))
    return `is not an input. ${suggest(field, fields) ?? 'Add it to input, or give it a value.'}`
  if (style && !STYLES[place].includes(style))
    return `has a style that does not go in the ${place}. Use one of ${STYLES[place].join(', ')}.`
  if (encoding === 'base64' && place !== 'whole-body' && !(place === 'body' && contentType === MULTIPART)) {
    return `has encoding: base64, and bytes go only in the whole-body or in a field of ${MULTIPART}.`
  }
  if (placement.fileType && (encoding !== 'base64' || place !== 'body'))
    return 'has a fileType, which is for a multipart field with encoding: base64.'
  if (place === 'header' && value === undefined && NO_INPUT.test(name))
    return `would let an agent set the ${name} header. Give it a value, or remove it.`
  if (place === 'body' && all.some((one) => one.in === 'whole-body'))
    return 'goes in the body, and another value is the whole of it. Move one.'
  if (place === 'body' && !isJsonType(contentType) && contentType !== FORM && contentType !== MULTIPART) {
    return `goes in a field of the body, and ${contentType} has none. Send it as the whole-body.`
  }
  if (place !== 'path') return undefined
  if (!placeholdersIn(template).includes(name)) return `goes in the path, which has no {${name}}. Add it to request.`
  const isAlwaysGiven =
    value !== undefined ||
    withBranches(input).some(({ required }) => required?.includes(field)) ||
    schemasAt(input, [field]).some((form) => form.default != null)
  return isAlwaysGiven ? undefined : 'fills the path, so a call cannot do without it. Add it to the required of input.'
}
