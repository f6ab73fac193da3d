import { describe, expect, test, vi } from 'vitest'
import { loadLines, loadMarkdown, loadSection } from '../reports/load/presentation.js'
import { compare, whyUnlike } from './comparison.js'
import { drive } from './pace.js'
import { Strain } from './strain.js'
import { Tally, Timeline } from './tally.js'
import { judgeLatency } from './verdicts.js'

function figuresOf({ name = 'read', p50 = 20, p99 = 60, rate = 100, durationMs = 10_000, ...counts } = {}) {
  const servedLatency = { p50, p90: p50, p99, max: p99 }
  const total = { served: 1000, refused: 0, errors: 0, lost: 0, servedRate: 100, servedLatency, ...counts }
  return {
    settings: { rate, connections: 16, rampMs: 0, durationMs, keys: 1 },
    goals: {},
    total,
    tools: [{ ...total, name, weight: 1 }],
    unsent: 0,
    kit: { busy: 0.1, lagMs: 1 },
    timeline: [{ ...total, startMs: 0, endMs: 1000, sent: 1000 }],
  }
}

describe('a comparison', () => {
  test.each([
    ['noise', {}, { servedRate: 80, p50: 35, p99: 200, refused: 40, errors: 10 }, []],
    ['a lower rate', {}, { servedRate: 60 }, ['served rate']],
    ['a slower median', {}, { p50: 45 }, ['p50']],
    ['a slower tail', {}, { p99: 300 }, ['p99']],
    ['the tail of a few calls', {}, { p99: 300, served: 100 }, []],
    ['more refusals', {}, { refused: 150 }, ['refused']],
    ['more errors', {}, { errors: 20, lost: 20 }, ['errors and lost']],
    ['quicker refusals, without a rate', { rate: null, refused: 500 }, { rate: null, refused: 5000 }, []],
    ['new refusals, without a rate', { rate: null }, { rate: null, refused: 5000 }, ['refused']],
  ])('of %s', (_, before, after, worse) => {
    const comparisons = compare(figuresOf(before), figuresOf(after))
    expect(comparisons.filter(({ isWorse }) => isWorse).map(({ figure }) => figure)).toEqual(worse)
  })

  test('takes another duration only where nothing was refused', () => {
    expect(whyUnlike(figuresOf(), figuresOf({ durationMs: 5000 }))).toBeUndefined()
    expect(whyUnlike(figuresOf(), figuresOf({ durationMs: 5000, refused: 1 }))).toContain('another --duration')
  })
})

describe('the pace', () => {
  async function timesOf(pace, callMs) {
    vi.useFakeTimers()
    try {
      const [startedAt, times] = [performance.now(), []]
      const call = (dueAt) => times.push(dueAt - startedAt) && new Promise((resolve) => setTimeout(resolve, callMs))
      const driving = drive(pace, { startedAt, call, stop: new AbortController().signal, patienceMs: 30_000 })
      await vi.runAllTimersAsync()
      return { times, unsent: await driving, tookMs: performance.now() - startedAt }
    } finally {
      vi.useRealTimers()
    }
  }

  test('rises evenly to its rate, however slow the answers are', async () => {
    const { times } = await timesOf({ rate: 100, rampMs: 2000, durationMs: 2000, connections: 1000 }, 5000)
    const perSecond = [0, 1, 2, 3].map((second) => times.filter((time) => Math.floor(time / 1000) === second).length)
    expect(perSecond).toEqual([25, 75, 100, 100])
  })

  test('ends on time with billions of calls overdue', async () => {
    const { times, unsent, tookMs } = await timesOf({ rate: 1e6, durationMs: 3_600_000, connections: 2 }, 20_000)
    expect(times.length + unsent).toBe(3.6e9)
    expect(tookMs).toBeLessThanOrEqual(3_622_000)
  })

  test('without a rate, opens its connections one by one', async () => {
    const [startedAt, times] = [performance.now(), []]
    const stop = new AbortController()
    const call = (dueAt) => {
      if (times.push(dueAt - startedAt) === 3) stop.abort()
      return new Promise((resolve) =>
        stop.signal.aborted ? resolve() : stop.signal.addEventListener('abort', resolve),
      )
    }
    await drive({ rampMs: 150, durationMs: 60_000, connections: 3 }, { startedAt, call, stop: stop.signal })
    expect([times[1] > 45, times[2] > 95]).toEqual([true, true])
  })

  test.each([
    ['keeps up, slowly', (due) => due + 400, 100],
    ['serves half as fast', (due) => due * 2, 56],
  ])('credits a server that %s with its own rate', (_, endOf, rate) => {
    const tally = new Tally({ rate: 100, durationMs: 1000 })
    for (let due = 0; due < 1000; due += 10) tally.add({ fate: 'served', due, ended: endOf(due) })
    expect(tally.figures(1000).servedRate).toBe(rate)
  })

  test('is charted in a bounded number of intervals', () => {
    expect(new Timeline({ rampMs: 3_600_000, durationMs: 3_600_000 }).intervalsUntil(7_200_000)).toHaveLength(60)
  })
})

test("a pause of the kit's own excuses no more latency than it explains", () => {
  const strain = new Strain(0, Number.POSITIVE_INFINITY)
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200)
  const kit = strain.finish()
  const judging = (p99) => () =>
    judgeLatency({ figures: { ...figuresOf({ p99 }), kit, goals: { maxP99Ms: 100 } }, fastestMs: 5 }, 30_000)
  expect(judging(250)).toThrow('the kit itself could not keep the pace')
  expect(judging(kit.lagMs + 101)).toThrow('a p99 of at most 100 ms')
})

test("a tool's name stays text in each report", () => {
  const figures = figuresOf({ name: '<img src=x>|[a](b)' })
  expect(loadSection(figures)).not.toContain('<img')
  expect(loadMarkdown(figures)).toContain('| \\<img src=x\\>\\|\\[a\\](b) | 1000 |')
  expect(loadLines(figures).join('\n')).toMatch(/<img src=x>\|\[a\]\(b\) +1000/)
})

test('a run that served nothing still has its charts', () => {
  const html = loadSection(figuresOf({ served: 0, servedRate: 0, servedLatency: null }))
  expect(html).toContain('No call was served.')
  expect(html).not.toMatch(/NaN|undefined|Infinity/)
})
