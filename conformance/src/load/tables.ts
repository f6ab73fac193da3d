import { counted, inSeconds } from '../config/units.js'
import type { Comparison, LoadFigures } from './figures.js'

/** Plain text, for each kind of report to escape in its own way. The first cell of a row names it. */
export interface Table {
  caption: string
  head: string[]
  rows: string[][]
}

const decimal = (value: number | undefined): string => value?.toFixed(1) ?? '-'

export function summaryOf({ settings, unsent, stoppedEarly }: LoadFigures): string {
  const { rate, connections, rampMs, durationMs } = settings
  const pool = counted(connections, 'connection')
  const pace = rate === null ? `${pool} without a pause` : `${counted(rate, 'call')} a second on up to ${pool}`
  const ramp = rampMs > 0 ? `, after a ramp of ${inSeconds(rampMs)}` : ''
  const sentences = [
    `${pace} for ${inSeconds(durationMs)}${ramp}.`,
    unsent > 0 && `The kit gave up ${counted(unsent, 'call')} that it could not send in time.`,
    stoppedEarly,
  ]
  return sentences.filter(Boolean).join(' ')
}

export function amountOf(value: number, unit: Comparison['unit']): string {
  return unit === 'ms' ? `${value} ms` : `${value}${unit}`
}

export function tablesOf({ total, tools, comparisons }: LoadFigures): Table[] {
  const subjects = tools.length > 1 ? [...tools, { ...total, name: 'All tools' }] : tools
  const calls = {
    caption: 'Calls',
    head: ['Tool', 'Served', 'Refused', 'Errors', 'Lost', 'Served/s'],
    rows: subjects.map(({ name, served, refused, errors, lost, servedRate }) => [
      name,
      ...[served, refused, errors, lost].map(String),
      decimal(servedRate),
    ]),
  }
  const latency = {
    caption: 'Latency of served calls, in ms',
    head: ['Tool', 'p50', 'p90', 'p99', 'Slowest', 'Refused p99'],
    rows: subjects.map(({ name, servedLatency: served, refusedLatency: refused }) => [
      name,
      ...[served?.p50, served?.p90, served?.p99, served?.max, refused?.p99].map(decimal),
    ]),
  }
  return comparisons ? [calls, latency, comparisonTable(comparisons)] : [calls, latency]
}

function comparisonTable(comparisons: Comparison[]): Table {
  return {
    caption: 'Against the baseline',
    head: ['Figure', 'Baseline', 'Now', 'Bound', 'Verdict'],
    rows: comparisons.map(({ figure, unit, baseline, now, bound, isWorse }) => [
      figure,
      ...[baseline, now, bound].map((value) => amountOf(value, unit)),
      isWorse ? 'worse' : 'within',
    ]),
  }
}

export function timelineTable({ timeline }: LoadFigures): Table {
  return {
    caption: 'Calls in each interval, and the latency of the served in ms',
    head: ['From', 'Sent', 'Served', 'Refused', 'Errors', 'Lost', 'p50', 'p99'],
    rows: timeline.map(({ startMs, sent, served, refused, errors, lost, servedLatency: latency }) => [
      `${startMs / 1000} s`,
      ...[sent, served, refused, errors, lost].map(String),
      ...[latency?.p50, latency?.p99].map(decimal),
    ]),
  }
}
