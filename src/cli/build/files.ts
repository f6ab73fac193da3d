// Which of the project's files are copied beside server.mjs.
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs'
import { basename, dirname, join, relative, resolve, sep } from 'node:path'
import { LintelError } from '../../store/errors.js'
import { COMPUTED } from './built-paths.js'
import { homeOf, isInNodeModules, isWithin, labelOf, shippedPathOf } from './places.js'
import type { Survey } from './survey.js'

const SECRET_NAME = /^env$|\.(env|key|p12|pfx|jks|keystore)$|^(secrets?|credentials?)(\.|$)/i
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY/

/** Hidden files and folders hold settings, tokens and the embedded database. A link is judged by its target too. */
function maybeSecret(path: string): boolean {
  const isNamedSo = (one: string): boolean => {
    const parts = relative(homeOf(one)?.folder ?? dirname(one), one).split(sep)
    return parts.some((part) => part.startsWith('.') || SECRET_NAME.test(part))
  }
  const settings = process.env.LINTEL_ENV_FILE
  const real = realpathSync(path)
  if (isNamedSo(path) || isNamedSo(real) || (settings && resolve(settings) === real)) return true
  return statSync(real).isFile() && PRIVATE_KEY.test(readFileSync(real, 'latin1'))
}

/**
 * What a module's path leads to. With a computed part, that is the whole folder before it. The module's own folder or one
 * above is never taken whole, but only its files that begin and end as the path does.
 */
function targetsOf(module: string, path: string): string[] {
  const [start = '', ...rest] = path.split(COMPUTED)
  const cut = rest.length > 0 ? start.lastIndexOf('/') + 1 : start.length
  const target = join(dirname(module), start.slice(0, cut))
  if (!isWithin(target, module)) return [target, `${target}.json`, `${target}.js`].filter(existsSync).slice(0, 1)
  const [beginning, ending = ''] = [start.slice(cut), rest.at(-1)]
  if (beginning + ending === '') return []
  const names = readdirSync(target).filter((name) => name.startsWith(beginning) && name.endsWith(ending))
  return names.map((name) => join(target, name))
}

/** `copies` has each file's source, by its path from server.mjs. `output` is the folder that is being built. */
export function filesToCopy(
  { lookups }: Survey,
  included: string[],
  output: string,
): { copies: Map<string, string>; warnings: string[] } {
  const copies = new Map<string, string>()
  const warnings = new Set<string>()

  function add(path: string, above: string[] = []): void {
    if (!existsSync(path) || isWithin(output, path) || basename(path) === 'node_modules') return
    const real = realpathSync(path)
    if (above.includes(real)) return
    if (maybeSecret(path)) {
      warnings.add(`${labelOf(path)} is hidden or may be a secret, so it was not copied.`)
    } else if (!homeOf(real) || isInNodeModules(path)) {
      warnings.add(`${labelOf(path)} is outside the project's own files, so it was not copied.`)
    } else if (statSync(path).isDirectory()) {
      for (const name of readdirSync(path)) add(join(path, name), [...above, real])
    } else if (statSync(path).isFile()) {
      copies.set(shippedPathOf(path), path)
      if (/\.[cm]?[jt]s$/.test(path)) warnings.add(`${labelOf(path)} was copied as it is, without what it imports.`)
    }
  }

  for (const path of included) {
    if (!existsSync(path)) throw new LintelError('invalid', `${path} cannot be included, since it does not exist.`)
    add(resolve(path))
  }
  for (const [module, { paths, readsFiles }] of lookups) {
    const found = paths.map((path) => ({ path, targets: targetsOf(module, path) }))
    for (const target of found.flatMap(({ targets }) => targets)) add(target)
    const missed = found.filter(({ targets }) => targets.length === 0)
    const isUnclear = missed.length === found.length || missed.some(({ path }) => path.includes(COMPUTED))
    if (readsFiles && isUnclear && included.length === 0) {
      warnings.add(`${labelOf(module)} may read files that the build cannot find. Name them with --include.`)
    }
  }
  return { copies: new Map([...copies].sort(([a], [b]) => (a < b ? -1 : 1))), warnings: [...warnings].sort() }
}
