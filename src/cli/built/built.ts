import type { Definition } from '../../definition/definition.js'

/** Versions, by the names of packages. */
export type Versions = Record<string, string>

/** Where the lines of server.mjs came from. From each run's first line on, they follow those of its file. */
export interface SourceLines {
  files: string[]
  runs: [line: number, file: number, lineInFile: number][]
}

/** What `lintel build` tells the program that it writes. */
export interface Built {
  service: string
  /** The definition with an overlay's numbers, if the build was given one. */
  overlaid: Definition | null
  /** What must be installed beside server.mjs. */
  packages: string[]
  /** What was copied beside it. */
  files: string[]
  /** What the embedded database needs, which is never bundled. */
  embedded: Versions
  /** `SourceLines` as JSON, which is parsed when a stack is first read. */
  lines: string
}

/** The folder beside server.mjs that holds the files which the service reads, laid out as in the project. */
export const FILES_FOLDER = 'files'
