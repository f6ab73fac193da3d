import { existsSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import type { Contract } from '../config/contract.js'
import { compileFormat, type Mistake, SetupError, Source } from '../config/document.js'
import { type Environment, substitute, TOKEN_VARIABLE } from '../config/environment.js'
import type { Hooks } from '../config/hooks.js'
import { type Target, type TargetFile, targetOf } from '../config/target.js'
import { misfits, mistakesBesideKeys, mistakesIn } from '../config/target-mistakes.js'
import { fixturesTokenIn, withFixtures } from '../fixtures/borrow.js'
import { isObject, type Path, valueAt, withValue } from '../json.js'
import { readPackaged } from '../package-info.js'
import type { Secrets } from '../secrets.js'

/** What the command line lays over a target. */
export interface TargetOptions {
  contract?: string
  keyHeader?: string
  allowWrites?: boolean
}

export interface LoadedTarget {
  target: Target
  /** Throws for names that the contract or the server's tools lack. */
  assertFits(contract: Contract, tools?: string[]): void
}

const format = compileFormat(readPackaged('schema/target.schema.json'))
const KEY_VARIABLES = { primary: 'MCP_KEY', other: 'MCP_OTHER_KEY' }
/** What the user typed, for each place of the target that a URL stands for. */
const TYPED_AS: Record<string, string> = {
  url: 'The URL',
  'auth.header': '--key-header',
  'keys.primary': KEY_VARIABLES.primary,
  'keys.other': KEY_VARIABLES.other,
}

export function loadTarget(
  given: string,
  env: Environment,
  hooks: Hooks,
  secrets: Secrets,
  options: TargetOptions = {},
): Promise<LoadedTarget> | LoadedTarget {
  const lacksScheme = /^[\w.-]+(:\d+(\/|$)|\/mcp\/?$)/.test(given) && !existsSync(given)
  const isUrl = given.includes('://') || lacksScheme
  if (!isUrl) return fileTarget(given, env, hooks, secrets, options)
  const token = fixturesTokenIn(env, secrets)
  return token ? borrowingTarget(given, token, env, hooks, secrets, options) : bareTarget(given, env, secrets, options)
}

async function borrowingTarget(
  url: string,
  token: string,
  env: Environment,
  hooks: Hooks,
  secrets: Secrets,
  options: TargetOptions,
): Promise<LoadedTarget> {
  const file = withOptions({ url }, options)
  assertTypedWell(mistakesBesideKeys(targetOf(file, secrets), file))
  const target = await withFixtures(file, token, { env, hooks, secrets })
  const notes = Object.values(KEY_VARIABLES)
    .filter((variable) => env[variable]?.trim())
    .map(
      (variable) => `${variable} was not used, since ${TOKEN_VARIABLE} is set. Unset that to run with your own keys.`,
    )
  return { target: { ...withLeave(target, options), isFromUrl: true, notes }, assertFits: () => undefined }
}

function assertTypedWell([mistake]: Iterable<Mistake>): void {
  if (mistake) throw new SetupError(`${TYPED_AS[mistake.path.join('.')]} ${mistake.message}`)
}

export function bareTarget(url: string, env: Environment, secrets: Secrets, options: TargetOptions): LoadedTarget {
  const [primary, other] = Object.values(KEY_VARIABLES).map((variable) => {
    const token = env[variable]?.trim() || undefined
    if (token) secrets.readFrom(variable, token)
    return token
  })
  const unused = other ? `${KEY_VARIABLES.other} is set` : options.keyHeader && '--key-header is given'
  if (!primary && unused) throw new SetupError(`${unused}, but ${KEY_VARIABLES.primary} is empty. Put a key in it.`)
  const file = withOptions(primary ? { url, keys: { primary, other } } : { url, auth: 'none' }, options)
  const target = { ...withLeave(targetOf(file, secrets), options), isFromUrl: true }
  assertTypedWell(mistakesIn(target, file))
  return { target, assertFits: () => undefined }
}

async function fileTarget(
  file: string,
  env: Environment,
  hooks: Hooks,
  secrets: Secrets,
  options: TargetOptions,
): Promise<LoadedTarget> {
  const token = fixturesTokenIn(env, secrets)
  const source = Source.read(file)
  let written = checked(source)
  let printed: Source | undefined
  hooks.owe('teardown', written.hooks?.teardown)
  if (written.hooks?.setup) {
    // Masked first, as the hook may fail and print one of them.
    targetOf(substitute(written, { env, secrets, mistakes: [] }) as TargetFile, secrets)
    printed = new Source('the output of hooks.setup', await hooks.run('setup', written.hooks.setup))
    // Both teardowns run: this one first, as the file's own may remove what it works on.
    hooks.owe('teardown (from setup)', (printed.value as TargetFile | null)?.hooks?.teardown)
    if (printed.value !== null) written = merge(written, checked(printed)) as TargetFile
  }
  const assertNone = (mistakes: Mistake[]): void => {
    const sourceOf = (path: Path): Source => (printed && valueAt(printed.value, path) ? printed : source)
    if (mistakes.length === 0) return
    throw new SetupError(mistakes.map((mistake) => sourceOf(mistake.path).describe(mistake)).join('\n'))
  }

  const unset: Mistake[] = []
  const filled = substitute(written, { env, secrets, mistakes: unset }) as TargetFile
  assertNone(unset)
  const located = { ...filled, contract: filled.contract && resolve(dirname(file), filled.contract) }
  const borrows = token && located.auth !== 'none' && Object.values(located.keys ?? {}).flat().length === 0
  const whole = withOptions(located, options)
  const own = targetOf(whole, secrets)
  assertNone([...(borrows ? mistakesBesideKeys : mistakesIn)(own, whole)])
  const target = withLeave(borrows ? await withFixtures(whole, token, { env, hooks, secrets }) : own, options)
  // Only what the user wrote is held to the contract. A set that does not fit it shows in the checks.
  return { target, assertFits: (contract, tools) => assertNone([...misfits(own, contract, tools)]) }
}

function checked(source: Source): TargetFile {
  const sides = Object.keys(valueAt(source.value, ['ids']) ?? {}).flatMap((resource) =>
    ['own', 'other', 'absent'].map((side) => ['ids', resource, side]),
  )
  // YAML takes 007, 12e45 and 9007199254740993 for numbers that are not those ids.
  const value = sides.reduce((whole, path) => {
    const [read, typed] = [valueAt(whole, path), source.typedAt(path)]
    const isMisread = typeof read === 'number' && !(Number.isSafeInteger(read) && String(read) === typed)
    return isMisread && typed ? withValue(whole, path, typed) : whole
  }, source.value)
  source.assertNone(source.mistakesBy(format, value))
  return value as TargetFile
}

function withOptions(file: TargetFile, { contract, keyHeader }: TargetOptions): TargetFile {
  return { ...file, contract: contract ?? file.contract, auth: keyHeader ? { header: keyHeader } : file.auth }
}

/** Applied after a set's own `allow`, whose list of tools may permit more than `true` does. */
function withLeave(target: Target, { allowWrites }: TargetOptions): Target {
  return allowWrites && !target.allow.writes ? { ...target, allow: { ...target.allow, writes: true } } : target
}

function merge(base: unknown, extra: unknown): unknown {
  if (!isObject(base) || !isObject(extra) || 'token' in extra) return extra
  const merged = Object.entries(extra).map(([name, value]) => [name, merge(base[name], value)])
  return { ...base, ...Object.fromEntries(merged) }
}
