import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { dirname, isAbsolute, join, relative, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { kitInfo } from '../package-info.js'
import { SetupError, Source } from './document.js'

/** The kit's source runs only in a checkout, which has the originals of what a build copies. */
const IS_SOURCE = import.meta.url.endsWith('.ts')
const FOLDER = fileURLToPath(new URL(IS_SOURCE ? '../../../generated' : '../../contracts', import.meta.url))
const NAME = /^[\w-]+$/

export interface ContractSource {
  source: Source
  /** Left out for a contract that is not a file of the user's. */
  file?: string
}

const fileOf = (name: string): string => join(FOLDER, name, 'contract.json')

export function shippedNames(): string[] {
  return existsSync(FOLDER) ? readdirSync(FOLDER).filter((name) => existsSync(fileOf(name))) : []
}

/** A file, or else the shipped contract of that name. `targetFile` is given if a target named it. */
export function readContractSource(given: string, targetFile?: string): ContractSource {
  const file = resolve(given)
  const name = targetFile ? relative(dirname(targetFile), file) : given
  const isFile = statSync(file, { throwIfNoEntry: false })?.isDirectory() === false
  if (isFile || !NAME.test(name)) return { source: Source.read(targetFile ? shortened(file) : given), file }
  const names = shippedNames()
  if (!names.includes(name)) {
    throw new SetupError(`${name} is neither a file nor a contract that the kit ships. Those are: ${names.join(', ')}.`)
  }
  return { source: new Source(`${kitInfo.name}/contracts/${name}/contract.json`, readFileSync(fileOf(name), 'utf8')) }
}

/** A report may be published, and should say no more of this machine than it must. */
function shortened(file: string): string {
  const path = relative('.', file)
  return path.startsWith('..') || isAbsolute(path) ? file : path
}
