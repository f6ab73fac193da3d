import { type Command, InvalidArgumentError } from 'commander'
import { SetupError } from '../config/document.js'
import { readBaseline } from '../load/baseline.js'
import { checksOf } from '../load/checks.js'
import { LoadTest } from '../load/load-test.js'
import { type LoadOptions, type Mix, spelledMix } from '../load/options.js'
import { duration, wholeNumber, withReportOptions } from './options.js'
import type { Proof, ProveOptions } from './proof.js'

interface Flags extends ProveOptions {
  duration?: number
  connections?: number
  maxP99?: number
  /** As text, which is what a report shows. */
  mix?: string
  rate?: number
  ramp?: number
  minRate?: number
  baseline?: string
}

const USUAL_DURATION = 10_000
const USUAL_CONNECTIONS = 16
/** A rate opens them only as it needs them, and too few would make calls queue in the kit. */
const CONNECTIONS_FOR_A_RATE = 256
const LARGEST_NUMBER = 1_000_000

function isAmount(text: string): boolean {
  return /^\d*\.?\d+$/.test(text) && Number(text) > 0 && Number(text) <= LARGEST_NUMBER
}

function callsPerSecond(text: string): number {
  if (isAmount(text)) return Number(text)
  throw new InvalidArgumentError(`It must be a number of calls a second, above 0 and at most ${LARGEST_NUMBER}.`)
}

function mixOf(text: string): Mix {
  const mix: Mix = new Map()
  for (const entry of text.split(',').filter((part) => part.trim())) {
    const [name = '', weight = '1', ...rest] = entry.split('=').map((part) => part.trim())
    if (!name) throw new InvalidArgumentError('Each weight needs a tool before it, as in list_notes=3,get_note.')
    if (mix.has(name)) throw new InvalidArgumentError(`It names ${name} twice.`)
    if (!isAmount(weight) || rest.length > 0) {
      throw new InvalidArgumentError(`The weight of ${name} must be a number above 0 and at most ${LARGEST_NUMBER}.`)
    }
    mix.set(name, Number(weight))
  }
  if (mix.size === 0) throw new InvalidArgumentError('Name at least one tool, as in list_notes=3,get_note.')
  return mix
}

/** A second `--mix` adds to the first. */
function checkedMix(text: string, earlier?: string): string {
  return spelledMix(mixOf(earlier ? `${earlier},${text}` : text))
}

function optionsOf({ mix, rate, minRate, baseline, ...flags }: Flags): LoadOptions {
  if (rate && minRate && minRate > rate) {
    throw new SetupError(`--min-rate ${minRate} is above --rate ${rate}, so no server could reach it.`)
  }
  const connections = flags.connections ?? (rate ? CONNECTIONS_FOR_A_RATE : USUAL_CONNECTIONS)
  return {
    durationMs: flags.duration ?? USUAL_DURATION,
    rampMs: flags.ramp,
    connections,
    rate,
    mix: mix === undefined ? undefined : mixOf(mix),
    maxP99Ms: flags.maxP99,
    minRate,
    baseline: baseline === undefined ? undefined : readBaseline(baseline, { rate, connections }),
  }
}

function spelled({ durationMs, rampMs, connections, rate, mix, maxP99Ms, minRate, baseline }: LoadOptions): string[] {
  const values = {
    duration: `${durationMs}ms`,
    connections,
    'max-p99': maxP99Ms && `${maxP99Ms}ms`,
    mix: mix && spelledMix(mix),
    rate,
    ramp: rampMs && `${rampMs}ms`,
    'min-rate': minRate,
    baseline: baseline?.file,
  }
  return Object.entries(values).flatMap(([name, value]) => (value ? [`--${name}`, String(value)] : []))
}

export function registerLoad(program: Command, prove: (proof: Proof) => Promise<void>): void {
  withReportOptions(program.command('load').description('put a server under load, and judge its answers and its speed'))
    .option('--duration <time>', 'how long, after any ramp (default: 10s)', duration('s'))
    .option('--mix <tools>', 'TOOL=WEIGHT,... (default: the free reading tools that need no id)', checkedMix)
    .option(
      '--rate <number>',
      'calls a second, however slow the answers (default: as fast as they come)',
      callsPerSecond,
    )
    .option('--ramp <time>', 'first rise for this long, to the rate or else to the connections', duration('s'))
    .option(
      '--connections <number>',
      `the most calls at once (default: ${USUAL_CONNECTIONS}, or ${CONNECTIONS_FOR_A_RATE} with --rate)`,
      wholeNumber(1, 1000),
    )
    .option('--max-p99 <time>', 'fail when the 99th percentile of the served calls is slower', duration('ms'))
    .option('--min-rate <number>', 'fail when fewer calls are served a second', callsPerSecond)
    .option('--baseline <file>', "fail when the figures are worse than in this earlier run's JSON report")
    .action(async (given: string, flags: Flags) => {
      const test = new LoadTest(optionsOf(flags))
      await prove({
        given,
        checks: checksOf(test),
        options: { ...flags, connections: test.options.connections } as Flags,
        repeating: () => ['load', ...spelled(test.options)],
        extras: (run) => ({ load: test.figuresOf(run) }),
      })
    })
}
