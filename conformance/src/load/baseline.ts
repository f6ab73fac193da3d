import { readFileSync, statSync } from 'node:fs'
import { compileFormat, SetupError } from '../config/document.js'
import { parseJson, valueAt } from '../json.js'
import type { LoadFigures } from './figures.js'
import { type Baseline, type LoadOptions, spelledMix } from './options.js'

const LARGEST_MIB = 8
const AMOUNT = { type: 'number', minimum: 0 }

const having = (properties: object): object => ({ type: 'object', properties, required: Object.keys(properties) })

const CALLS = {
  served: AMOUNT,
  refused: AMOUNT,
  errors: AMOUNT,
  lost: AMOUNT,
  servedRate: AMOUNT,
  servedLatency: { ...having({ p50: AMOUNT, p90: AMOUNT, p99: AMOUNT }), nullable: true },
}
const FORMAT = having({
  settings: having({
    rate: { ...AMOUNT, nullable: true },
    connections: AMOUNT,
    rampMs: AMOUNT,
    durationMs: AMOUNT,
    keys: AMOUNT,
  }),
  total: having(CALLS),
  tools: { type: 'array', minItems: 1, items: having({ ...CALLS, name: { type: 'string' }, weight: AMOUNT }) },
})

function textOf(file: string): string {
  try {
    const stats = statSync(file)
    if (!stats.isFile()) throw new Error('it is not a file')
    if (stats.size > LARGEST_MIB * 2 ** 20) throw new Error(`it is over ${LARGEST_MIB} MiB, and no load report is`)
    return new TextDecoder().decode(readFileSync(file))
  } catch (error) {
    throw new SetupError(`Cannot read the baseline ${file}: ${(error as Error).message}.`)
  }
}

/** An earlier run's JSON report, if it can be compared with a run that has these options. */
export function readBaseline(file: string, { rate, connections }: Pick<LoadOptions, 'rate' | 'connections'>): Baseline {
  const figures = valueAt(parseJson(textOf(file)), ['load'])
  if (!compileFormat(FORMAT)(figures)) {
    throw new SetupError(`The baseline ${file} is not a load report. Give a file that load wrote with --json.`)
  }
  const { settings, total, tools, stoppedEarly } = figures as LoadFigures
  if (total.served === 0 || stoppedEarly) {
    const flaw = stoppedEarly ? 'stopped early' : 'served nothing'
    throw new SetupError(`The baseline ${file} is of a run that ${flaw}, so there is nothing to compare with.`)
  }
  const spelledRate = (calls: number | null | undefined): string => (calls ? `--rate ${calls}` : 'no --rate')
  if (settings.rate !== (rate ?? null)) throw unlike(file, spelledRate(settings.rate), spelledRate(rate))
  if (settings.connections !== connections) {
    throw unlike(file, `--connections ${settings.connections}`, `--connections ${connections}`)
  }
  return { file, settings, total, tools }
}

/** Only the proportions matter, so `a=2,b=2` is the same as `b,a`. */
export function assertSameMix({ file, tools }: Baseline, mix: { name: string; weight: number }[]): void {
  const proportions = (shares: typeof mix): string => {
    const total = shares.reduce((sum, { weight }) => sum + weight, 0)
    return String(shares.map(({ name, weight }) => `${name}=${(weight / total).toPrecision(6)}`).sort())
  }
  const spelled = (shares: typeof mix): string =>
    `--mix ${spelledMix(shares.map(({ name, weight }) => [name, weight]))}`
  if (proportions(tools) !== proportions(mix)) throw unlike(file, spelled(tools), spelled(mix))
}

function unlike(file: string, then: string, now: string): SetupError {
  return new SetupError(
    `The baseline ${file} was run with ${then}, and this run has ${now}, so the two cannot be compared. ` +
      'Use the same options, or make a new baseline.',
  )
}
