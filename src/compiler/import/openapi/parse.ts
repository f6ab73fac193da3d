import { readFileSync, statSync } from 'node:fs'
import { parseYaml } from '@redocly/openapi-core'
import { LintelError } from '../../../store/errors.js'
import { displayPath } from '../../source.js'

const MAX_MEBIBYTES = 64
const MAX_NESTING = 200
/** With its aliases written out, a file may have this many values, or one for each of its characters. */
const MAX_VALUES = 2_000_000

export const unusable = (file: string, problem: string): LintelError =>
  new LintelError('setup', `${displayPath(file)} ${problem}`)

/** One JSON or YAML file, whatever its name ends in. */
export function parseFile(file: string): unknown {
  const text = textOf(file)
  const data = parsed(file, text)
  const sizes = new Map<object, number>()
  const sizeOf = (value: unknown, depth: number): number => {
    if (typeof value !== 'object' || value === null) return 1
    if (depth > MAX_NESTING) throw unusable(file, `is nested over ${MAX_NESTING} levels deep, or holds itself.`)
    const size = sizes.get(value) ?? Object.values(value).reduce((sum: number, one) => sum + sizeOf(one, depth + 1), 1)
    if (size > 100) sizes.set(value, size)
    return size
  }
  if (sizeOf(data, 0) > Math.max(MAX_VALUES, text.length)) {
    throw unusable(file, 'is too large once its YAML aliases are written out. Use $ref in their place.')
  }
  return data
}

function textOf(file: string): string {
  const stats = statSync(file, { throwIfNoEntry: false })
  if (!stats?.isFile()) throw unusable(file, stats ? 'is not a file.' : 'does not exist.')
  if (stats.size > MAX_MEBIBYTES * 2 ** 20) throw unusable(file, `is over ${MAX_MEBIBYTES} MiB.`)
  let bytes: Buffer
  try {
    bytes = readFileSync(file)
  } catch (error) {
    throw unusable(file, `cannot be read (${(error as NodeJS.ErrnoException).code}).`)
  }
  // PowerShell saves a download as UTF-16.
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.subarray(0, 2).toString('hex')] ?? 'utf-8'
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes)
  } catch {
    throw unusable(file, 'is not UTF-8. Save it as UTF-8.')
  }
}

function parsed(file: string, text: string): unknown {
  let jsonProblem: string | undefined
  try {
    if (/^\s*[{[]/.test(text) || file.endsWith('.json')) return JSON.parse(text)
  } catch (error) {
    jsonProblem = `is not valid JSON: ${(error as Error).message.split('\n')[0]}.`
  }
  try {
    // Real files have repeated keys and stray control characters, and other tools take them.
    return parseYaml(text.replaceAll(/[^\P{Cc}\t\r\n]/gu, ' '), { json: true })
  } catch (error) {
    throw unusable(file, jsonProblem ?? `is not valid YAML: ${(error as Error).message.split('\n')[0]}.`)
  }
}
