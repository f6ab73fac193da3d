import type { LoadFigures } from './figures.js'

export interface Baseline extends Pick<LoadFigures, 'settings' | 'total' | 'tools' | 'stoppedEarly'> {
  file: string
}

/** Weights by the names of tools. */
export type Mix = Map<string, number>

export interface LoadOptions {
  /** Of the steady part, which follows the ramp. */
  durationMs: number
  rampMs?: number
  connections: number
  /** Calls a second. Without it, each connection sends as soon as it has its answer. */
  rate?: number
  mix?: Mix
  maxP99Ms?: number
  minRate?: number
  baseline?: Baseline
}

export function spelledMix(mix: Iterable<[string, number]>): string {
  return [...mix].map(([name, weight]) => `${name}=${weight}`).join(',')
}
