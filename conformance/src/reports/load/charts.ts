import { type Interval, type LoadFigures, rounded } from '../../load/figures.js'
import type { Chart, Series } from './chart.js'

/** Rate, latency and refusals over time. */
export function chartsOf({ timeline, settings, goals, total }: LoadFigures): Chart[] {
  const seconds = (timeline.at(-1)?.endMs ?? 0) / 1000
  if (seconds === 0) return []
  const frame = { seconds, rampSeconds: settings.rampMs / 1000 }

  const along = (value: (interval: Interval) => number | undefined): Series['points'] =>
    timeline.map((interval) => [(interval.startMs + interval.endMs) / 2000, value(interval)])
  const perSecond = (count: (interval: Interval) => number): Series['points'] =>
    along((interval) => rounded((count(interval) * 1000) / (interval.endMs - interval.startMs)))
  const goal = (label: string, value: number | undefined, from: number): Series[] => {
    const points: Series['points'] = [from, seconds].map((second) => [second, value])
    return value === undefined || from >= seconds ? [] : [{ label, look: 'goal', points }]
  }
  const { served, servedRate, servedLatency: latency, refused, errors, lost } = total

  return [
    {
      ...frame,
      title: 'Rate',
      unit: 'calls a second',
      description: `${served} calls were served, ${servedRate} a second in the steady part.`,
      series: [
        { label: 'served', look: 'main', points: perSecond((interval) => interval.served) },
        { label: 'sent', look: 'second', points: perSecond((interval) => interval.sent) },
        ...goal('--min-rate', goals.minRate, frame.rampSeconds),
      ],
    },
    {
      ...frame,
      title: 'Latency of served calls',
      unit: 'milliseconds',
      description: latency ? `The p50 was ${latency.p50} ms, and the p99 ${latency.p99} ms.` : 'No call was served.',
      series: [
        { label: 'p99', look: 'main', points: along(({ servedLatency }) => servedLatency?.p99) },
        { label: 'p50', look: 'second', points: along(({ servedLatency }) => servedLatency?.p50) },
        ...goal('--max-p99', goals.maxP99Ms, 0),
      ],
    },
    {
      ...frame,
      title: 'Refusals and errors',
      unit: 'calls a second',
      description: `${refused} calls were refused, ${errors} got an error, and ${lost} were lost.`,
      series: [
        { label: 'errors and lost', look: 'bad', points: perSecond((interval) => interval.errors + interval.lost) },
        { label: 'refused', look: 'refused', points: perSecond((interval) => interval.refused) },
      ],
    },
  ]
}
