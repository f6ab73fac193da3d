import { type BuildFailure, type BuildOptions, type BuildResult, build, type Message } from 'esbuild'
import { LintelError } from '../../store/errors.js'

type Result = BuildResult<{ write: false; metafile: true }>

export const IS_LINTEL = /^lintel(\/|$)/
/** A specifier that is no path: a package's, or an alias. */
export const IS_BARE = /^[^./]/

/** Bundles in memory. Every pass has these settings, so that all resolve an import to the same file. */
export function runEsbuild(options: BuildOptions): Promise<Result> {
  return build({
    absWorkingDir: process.cwd(),
    outfile: 'server.mjs',
    bundle: true,
    platform: 'node',
    format: 'esm',
    target: 'node20.19',
    // As Node resolves them. esbuild's default would add "module", and run other code than `lintel serve` does.
    conditions: ['module-sync'],
    logLevel: 'silent',
    ...options,
    write: false,
    metafile: true,
  })
}

export const isBuildFailure = (error: unknown): error is BuildFailure => error instanceof Error && 'errors' in error

function describe({ location, text }: Message): string {
  if (!location) return text
  return `${location.file}:${location.line}:${location.column + 1}: ${text}\n  ${location.lineText.trim().slice(0, 200)}`
}

export function explainFailure(error: unknown): never {
  if (!isBuildFailure(error)) throw error
  throw new LintelError('setup', [...error.errors.map(describe), 'Nothing was built.'].join('\n\n'))
}
