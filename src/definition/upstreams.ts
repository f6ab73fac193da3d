/**
 * A text of the spec in which `${NAME}` reads the environment at start, and a placeholder such as `{credential}` names
 * the caller.
 */
export type Template = string

export interface UpstreamRule {
  kind: 'rest' | 'mcp'
  url: Template
  headers: Record<string, Template>
  query: Record<string, Template>
  maxReplyBytes: number
  /** The wait that an agent is told when the upstream names none. */
  retryAfterMs: number
  /** Of an MCP server. */
  sessions?: SessionRule
}

export interface SessionRule {
  /** On one instance. */
  max: number
  idleMs: number
}

export type UpstreamCall = RestCall | McpCall

interface AnyCall {
  /** The upstream's, in the spec. */
  name: string
}

export interface RestCall extends AnyCall {
  kind: 'rest'
  method: string
  /** With any fixed query. Besides what every template may hold, `{name}` stands for the placement of that name. */
  path: Template
  /** Those that the spec states, and those of the path. */
  placements: readonly Placement[]
  /** Where every other input goes. */
  othersIn: 'query' | 'body'
  contentType: string
  /** The output field that holds the whole reply. */
  replyAs: string | null
  /** Whether a reply that is passed on as text is fenced. */
  fencesText: boolean
}

export interface McpCall extends AnyCall {
  kind: 'mcp'
  /** The tool's name at the upstream. */
  tool: string
}

/** Where one value goes in a request. Styles are those of OpenAPI, and `tabDelimited` is Swagger's `tsv`. */
export interface Placement {
  /** The input that gives it, unless it has a `value`. */
  field: string
  value?: Template
  in: 'path' | 'query' | 'header' | 'cookie' | 'body' | 'whole-body'
  name: string
  style?: 'simple' | 'label' | 'matrix' | 'form' | 'spaceDelimited' | 'pipeDelimited' | 'tabDelimited' | 'deepObject'
  explode?: boolean
  encoding?: 'json' | 'base64'
  fileType?: string
}

/** What a template may say of a call. */
export const CALLER_VALUES = [
  'credential',
  'account.id',
  'account.externalId',
  'account.name',
  'account.plan',
  'user',
  'key.id',
  'requestId',
] as const
export type CallerValue = (typeof CALLER_VALUES)[number]

/** These tell one account from every other. `user` does not: two accounts may each have a user of one name. */
const NAMES_OF_CALLER: readonly string[] = ['credential', 'account.id', 'account.externalId', 'account.name', 'key.id']

export type Piece = { text: string } | { variable: string } | { placeholder: string }

/** Braces around anything but a name, as in JSON, are text. */
export function piecesOfTemplate(template: Template): Piece[] {
  return template
    .split(/(\$\{[A-Za-z_]\w*\}|\{[^{}\s"]+\})/)
    .map((part, index): Piece => {
      if (index % 2 === 0) return { text: part }
      return part.startsWith('$') ? { variable: part.slice(2, -1) } : { placeholder: part.slice(1, -1) }
    })
    .filter((piece) => !('text' in piece) || piece.text !== '')
}

export const placeholdersIn = (template: Template): string[] =>
  piecesOfTemplate(template).flatMap((piece) => ('placeholder' in piece ? piece.placeholder : []))

export const variablesIn = (template: Template): string[] =>
  piecesOfTemplate(template).flatMap((piece) => ('variable' in piece ? piece.variable : []))

export const isCallerValue = (name: string): name is CallerValue => CALLER_VALUES.includes(name as CallerValue)
export const namesTheCaller = (placeholder: string): boolean => NAMES_OF_CALLER.includes(placeholder)

/** The templates that are part of every request to it. */
export const templatesOf = ({ url, headers, query }: Pick<UpstreamRule, 'url' | 'headers' | 'query'>): Template[] => [
  url,
  ...Object.values(headers),
  ...Object.values(query),
]

/** The templates that only this tool's requests have. */
export const templatesOfCall = (call: UpstreamCall): Template[] =>
  call.kind === 'rest' ? [call.path, ...call.placements.flatMap(({ value }) => value ?? [])] : []

export const HEADER_NAME = /^[!#$%&'*+.^_`|~0-9A-Za-z-]+$/
export const FORM = 'application/x-www-form-urlencoded'
export const MULTIPART = 'multipart/form-data'
export const isJsonType = (mediaType: string): boolean => /[/+]json$/.test(mediaType)

/** A string of one of these formats has no room for a sentence, so it is not fenced unless it is marked. */
export const WORDLESS_FORMATS: readonly unknown[] = ['date', 'time', 'date-time', 'duration', 'uuid', 'ipv4', 'ipv6']
