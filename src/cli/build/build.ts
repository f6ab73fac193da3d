import { existsSync, readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { compileDefinition } from '../../compiler/compile.js'
import { generate } from '../../compiler/generate.js'
import { LintelError } from '../../store/errors.js'
import { entryOf } from '../entry.js'
import { isSpecAlone } from '../keep-generated.js'
import { staleOutput } from '../project.js'
import { bundle } from './bundle.js'
import { filesToCopy } from './files.js'
import { OutputFolder, SERVER } from './output-folder.js'
import { type Listed, packagesToList } from './packages.js'
import { surveyService } from './survey.js'

export interface BuildOptions {
  out?: string
  overlay?: string
  external?: string[]
  include?: string[]
}

export interface BuildResult {
  directory: string
  server: string
  bytes: number
  packages: Pick<Listed, 'name' | 'version' | 'reason'>[]
  /** Those that were copied beside the server. */
  files: string[]
  warnings: string[]
}

/** All of the output is compared, since validators of an older Lintel have the same spec's hash. */
async function assertFresh(name: string): Promise<void> {
  if (!existsSync(`spec/${name}`)) return
  const { stale } = await generate(process.cwd(), name, { check: true })
  if (stale.length > 0) throw staleOutput(name)
}

/** Builds a service of the project in the working directory. None of the service's code is run. */
export async function buildService(name: string, options: BuildOptions): Promise<BuildResult> {
  const { out: directory = join('dist', name), overlay, external = [], include = [] } = options
  if (directory === '') throw new LintelError('invalid', '--out must name a folder.')
  const output = new OutputFolder(directory)
  const generatesItself = isSpecAlone(name)
  if (generatesItself) await generate(process.cwd(), name)
  const entry = entryOf(name)
  if (!generatesItself) await assertFresh(name)
  const overlaid = overlay === undefined ? null : compileDefinition(`spec/${name}`, { overlay })

  const survey = await surveyService(name, entry)
  const packages = await packagesToList(survey, external)
  const tarballs = packages.flatMap(({ tarball }) => tarball ?? [])
  const { copies, warnings } = filesToCopy(survey, [...include, ...tarballs], resolve(directory))
  const files = [...copies.keys()]
  const hasUpstreams = 'upstreams' in JSON.parse(readFileSync(`generated/${name}/contract.json`, 'utf8'))
  const code = await bundle({
    name,
    entry,
    survey,
    overlaid,
    hasUpstreams,
    files,
    packages: packages.map(({ name }) => name),
  })
  output.write(name, code, packages, copies)
  return {
    directory,
    server: join(directory, SERVER),
    bytes: Buffer.byteLength(code),
    packages: packages.map(({ name, version, reason }) => ({ name, version, reason })),
    files: files.map((path) => join(directory, path)),
    warnings,
  }
}
