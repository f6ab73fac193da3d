// What a verdict rests on. Every format of a report gives the same facts, in the same words.
import { createHash } from 'node:crypto'
import { everyLimitOf } from '../config/contract.js'
import type { NamedLimit } from '../config/limit.js'
import { type Target, takesKeys } from '../config/target.js'
import type { Terms } from '../config/terms.js'
import { inSeconds } from '../config/units.js'
import type { Secrets } from '../secrets.js'
import { differencesBetween } from '../setup/differences.js'
import { excerpt } from '../wire/evidence.js'
import { placeOf, shownSides } from './mismatch.js'
import type { LimitInForce, Report } from './report.js'

const KEY_SOURCES = {
  fixtures: "Fresh ones, from the server's fixtures",
  hook: "From the target's setup hook",
  given: 'Given by the user',
  none: 'None',
}
const PUBLICATIONS = {
  same: 'The server publishes this contract',
  different: 'The server publishes a different one. The checks are of this one',
  none: 'The server publishes none',
  unknown: 'What the server publishes could not be read',
}

export function groundsOf({ source, contract, overlay }: Terms, secrets: Secrets): Partial<Report> {
  const show = (text: string): string => excerpt(text, secrets)
  const { origin, name, version, http } = contract
  // The names of limits and plans may be a server's text.
  const shown = <T>(value: T): T => mapTexts(value, show) as T
  const changes = differencesBetween(source.value, origin?.document)
    .filter(({ path }) => path[0] === 'limits' || path[0] === 'http')
    .map((difference) => {
      const [from, to] = shownSides(difference, secrets)
      return `${placeOf(difference, secrets)} from ${from} to ${to}`
    })
  return {
    service: show(name),
    contract: {
      source: show(source.name),
      name: show(name),
      version: version === undefined ? undefined : show(String(version)),
      sha256: origin?.sha256 as string,
    },
    limits: shown(Object.fromEntries(everyLimitOf(contract).map(inForce))),
    http: shown(http),
    overlay: overlay
      ? { source: show(overlay.name), sha256: createHash('sha256').update(overlay.text).digest('hex'), changes }
      : null,
  }
}

export function inForce(limit: NamedLimit): [string, LimitInForce] {
  const { name, counts, per, max, window, period, burst, enforce, kind, tools, except } = limit
  return [name, { counts, per, max, window, period, burst, enforce, kind, tools, except }]
}

function mapTexts(value: unknown, change: (text: string) => string): unknown {
  if (typeof value === 'string') return change(value)
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change))
  if (typeof value !== 'object' || value === null) return value
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [change(key), mapTexts(child, change)]))
}

export function keySourceOf(target: Target): Report['keys'] {
  if (target.isBorrowed) return 'fixtures'
  if (!takesKeys(target)) return 'none'
  return target.hooks.setup ? 'hook' : 'given'
}

function describeAmount(amount: LimitInForce['max']): string {
  if (typeof amount === 'number') return String(amount)
  const plans = Object.entries(amount).map(([plan, most]) => `${plan} ${most ?? 'unlimited'}`)
  return `(${plans.join(', ')})`
}

function describeLimit([name, limit]: [string, LimitInForce]): string {
  const { counts, per, max, window, period, burst, enforce, kind, tools, except } = limit
  const span = window ?? period
  const words = [
    describeAmount(max),
    kind,
    counts,
    tools && `of ${tools.join(', ')}`,
    except?.length && `except ${except.join(', ')}`,
    span ? `per ${span}` : 'at once',
    `for each ${per}`,
    burst && `in bursts of ${describeAmount(burst)}`,
    enforce === false && '(not enforced)',
  ]
  return `${name}: ${words.filter(Boolean).join(' ')}`
}

function describeRequest({ maxBodyBytes, maxBatch, maxDepth }: Report['http']): string[] {
  const caps = [
    maxBodyBytes && `${maxBodyBytes} bytes`,
    maxBatch && `a batch of ${maxBatch}`,
    maxDepth && `depth ${maxDepth}`,
  ]
  return caps.some(Boolean) ? [`one request: ${caps.filter(Boolean).join(', ')}`] : []
}

/** Each fact's label, and its lines. */
export function factsOf(report: Report): [string, string[]][] {
  const { contract, published, overlay, keys, error } = report
  const limits = [...Object.entries(report.limits).map(describeLimit), ...describeRequest(report.http)]
  const facts: [string, (string | false | null | undefined)[]][] = [
    [
      'Contract',
      contract
        ? [
            `${contract.name}, ${contract.version ? `version ${contract.version}` : 'no version'}, from ${contract.source}`,
            `sha256 ${contract.sha256}`,
            published && PUBLICATIONS[published],
          ]
        : [error ? 'None was read' : 'None, so the server is held to the MCP specification alone'],
    ],
    ['Limits', limits.length > 0 ? limits : [contract && 'None declared']],
    [
      'Overlay',
      overlay
        ? [
            `${overlay.source}, sha256 ${overlay.sha256}`,
            ...(overlay.changes.length > 0
              ? overlay.changes.map((change) => `changed ${change}`)
              : ['changed nothing']),
          ]
        : [],
    ],
    ['Keys', [keys && KEY_SOURCES[keys]]],
    ['Options', [report.flags || 'None']],
    ['Kit', [`${report.kit}, at ${report.startedAt}, for ${inSeconds(report.durationMs)} with seed ${report.seed}`]],
  ]
  return facts
    .map(([label, lines]): [string, string[]] => [label, lines.filter((line) => typeof line === 'string')])
    .filter(([, lines]) => lines.length > 0)
}
