// What an importer makes of an OpenAPI file or an MCP server, before it is merged into a spec.
import type { Schema } from '../json-schema.js'
import type { ResourceSpec, ToolSpec } from '../spec.js'

/** What tells one source from another, when a spec was imported from several. */
export interface Identity {
  kind: 'rest' | 'mcp'
  title: string
  /** Of all its operations, wanted or not. */
  keys: readonly string[]
}

export interface ImportedSource {
  /** For a new spec. */
  instructions?: string
  /** What to suggest as the upstream's address. It is printed, and never written. */
  address?: string
  tools: ImportedTool[]
  /** What the tools refer to as `#/schemas/NAME`. Those that no tool uses are not written. */
  schemas: Record<string, Schema>
  resources: Record<string, Partial<ResourceSpec>>
  skipped: Skipped[]
  /** Paragraphs for the report. */
  notes: string[]
}

/** For an MCP server, `method` is `tools/call` and `path` is the tool's name there. */
export interface Operation {
  method: string
  path: string
}

export interface ImportedTool extends Operation {
  /** The same from one import to the next: `keyOf` its request. */
  key: string
  name: string
  /** `--only` newly names it, so it comes back even if the author has deleted it. */
  isAskedFor?: boolean
  /** As it is written, keys in order. The writer adds `upstream`. */
  spec: ImportedSpec
}

export type ImportedSpec = Partial<Omit<ToolSpec, 'input' | 'output'>> & { input?: Schema; output?: Schema }

export interface Skipped extends Operation {
  reason: string
}

/** Operations by name or by tag. With neither, all of them. */
export interface Selection {
  only: string[]
  tags: string[]
}

export const isEverything = ({ only, tags }: Selection): boolean => only.length + tags.length === 0

/** A request without the names of its placeholders, which an author or a source may change. */
export const keyOf = (request: string): string =>
  request
    .trim()
    .replace(/ +/, ' ')
    .replaceAll(/\{[^{}]*\}/g, '{}')

/** The name, or the first of NAME_2, NAME_3 and so on that is free, within 64 characters. */
export function freeName(name: string, isTaken: (name: string) => boolean): string {
  let free = name.slice(0, 64)
  for (let count = 2; isTaken(free); count++) free = `${name.slice(0, 63 - `${count}`.length)}_${count}`
  return free
}
