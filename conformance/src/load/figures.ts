/** What became of the calls. Each is counted once. */
export interface Counts {
  served: number
  /** A 429, a 503, or a tool error from a limit. */
  refused: number
  /** Any other answer that is no result. */
  errors: number
  /** Sent, with no complete answer in time. */
  lost: number
}

/** In milliseconds. */
export interface Latency {
  p50: number
  p90: number
  p99: number
  max: number
}

/** Of one tool or of all, with the ramp. */
export interface CallFigures extends Counts {
  /** Served calls a second, in the steady part alone. */
  servedRate: number
  /** Null without such a call. */
  servedLatency: Latency | null
  refusedLatency: Latency | null
}

export interface ToolFigures extends CallFigures {
  name: string
  weight: number
}

/** A stretch of the run. A call is counted when it ends, and its latency is shown when it was due. */
export interface Interval extends Counts {
  startMs: number
  endMs: number
  sent: number
  servedLatency: Latency | null
}

export interface LoadSettings {
  /** Calls a second. Null where each connection sends as soon as it has its answer. */
  rate: number | null
  connections: number
  rampMs: number
  /** Of the steady part, which follows the ramp. */
  durationMs: number
  keys: number
}

/** How far the kit itself stood in the way. */
export interface KitFigures {
  /** The share of the time for which it had work, from 0 to 1. */
  busy: number
  /** The 99th percentile of the delay that its own pauses added. */
  lagMs: number
}

/** One figure of this run beside the baseline's. */
export interface Comparison {
  figure: string
  unit: '/s' | 'ms' | '%'
  baseline: number
  now: number
  /** The worst value that passes. */
  bound: number
  isWorse: boolean
}

/** The `load` of a report. It is plain JSON, and every text in it is masked. */
export interface LoadFigures {
  settings: LoadSettings
  /** What the run was held to, where it was asked. */
  goals: { maxP99Ms?: number; minRate?: number }
  total: CallFigures
  tools: ToolFigures[]
  /** Calls that were due, and that the kit gave up before it could send them. */
  unsent: number
  /** Why the load ended before its time. */
  stoppedEarly?: string
  kit: KitFigures
  timeline: Interval[]
  comparisons?: Comparison[]
}

export function callsIn({ served, refused, errors, lost }: Counts): number {
  return served + refused + errors + lost
}

export function rounded(value: number, places = 1): number {
  return Number(value.toFixed(places))
}
