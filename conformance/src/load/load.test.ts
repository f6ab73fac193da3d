import { existsSync, readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { inFolder, kit } from '../test-support/harness.js'
import { result, runLoad, TOO_MANY, toolError } from '../test-support/load-server.js'

const quick = () => result()
const taking = (milliseconds) => () => sleep(milliseconds, result())
const limit = (more) => ({ counts: 'calls', per: 'ip', window: '1m', algorithm: 'sliding', ...more })

describe('served and refused calls', () => {
  test('fails a slow server however quickly it refuses', async () => {
    const read = (_, count) => (count <= 2 ? taking(400)() : TOO_MANY)
    const { exitCode, idsOf, load } = await runLoad({ read }, '--duration 500ms --max-p99 250ms')
    expect([exitCode, idsOf('failed')]).toEqual([1, ['load.latency']])
    expect(load.total.served).toBe(2)
    expect(load.total.servedLatency.p50).toBeGreaterThan(395)
    expect(load.total.refusedLatency.p50).toBeLessThan(load.total.servedLatency.p50)
  })

  test('counts each fate apart, for each tool', async () => {
    const answers = [result(), TOO_MANY, { status: 503 }, toolError('Rate limit reached'), toolError('No'), 'hang up']
    const tools = { varied: (_, count) => answers[count % 6], steady: quick }
    const { load, idsOf } = await runLoad(tools, '--rate 120 --duration 200ms')
    expect(load.tools).toMatchObject([
      { name: 'varied', served: 2, refused: 6, errors: 2, lost: 2 },
      { name: 'steady', served: 12, refused: 0, errors: 0, lost: 0 },
    ])
    expect(load.total).toMatchObject({ served: 14, refused: 6, errors: 2, lost: 2 })
    expect([idsOf('failed'), idsOf('warning')]).toEqual([['load.no-errors'], ['load.served']])
  })

  test('takes any tool error for a refusal once a declared limit is reached', async () => {
    const read = (_, count) => (count <= 3 ? result() : toolError('Später wieder'))
    const contract = { limits: { few: limit({ max: 3, refusal: 'tool-error' }) } }
    const { load, exitCode } = await runLoad({ read }, '--rate 50 --duration 200ms --connections 1', { contract })
    expect([exitCode, load.total]).toMatchObject([0, { served: 3, refused: 7, errors: 0 }])
  })

  test('does not say that a limit holds where nothing was refused', async () => {
    const contract = { limits: { wide: limit({ max: 10, window: '100ms' }) } }
    const { check } = await runLoad({ read: quick }, '--rate 50 --duration 300ms', { contract })
    expect(check('load.within-limits:wide').note).toContain('never reached')
  })

  test.each([
    ['only refuses', () => TOO_MANY, '', 3],
    ['only gives errors', () => toolError('No'), '', 1],
    ['serves too few for a p99', quick, ' --max-p99 20s', 3],
    ['owns up to a fault', (_, count) => (count === 2 ? toolError('The server failed here.') : result()), '', 1],
  ])('never passes a server that %s', async (_, read, more, exitCode) => {
    const contract = { sentences: { internal: 'The server failed {where}.' } }
    const outcome = await runLoad({ read }, `--rate 50 --duration 100ms${more}`, { contract })
    expect([outcome.exitCode, outcome.idsOf('failed')]).toEqual([exitCode, exitCode === 1 ? ['load.served'] : []])
  })

  test('passes a quick server, and shows the figures in each report', async () => {
    const { exitCode, out, html } = await runLoad({ read: quick }, '--rate 400 --duration 250ms --max-p99 20s')
    expect(exitCode).toBe(0)
    expect(out).toMatch(/read +100 +0 +0 +0/)
    expect(html.match(/<svg[^>]* role="img"/g)).toHaveLength(3)
  })
})

describe('a rate', () => {
  test('counts the delay of calls that waited behind a stall', async () => {
    const read = (_, count) => (count === 1 ? taking(600)() : result())
    const { load } = await runLoad({ read }, '--rate 100 --duration 600ms --connections 1')
    // One call was slow on the wire, and half of all were due at least 300 ms before it ended.
    expect(load.total.servedLatency.p50).toBeGreaterThan(280)
  })

  test('fails a server that leaves calls unsent', async () => {
    const target = { timeout: '200ms' }
    const { check, load } = await runLoad({ read: taking(100) }, '--rate 100 --duration 400ms --connections 1', {
      target,
    })
    expect(check('load.rate').status).toBe('failed')
    expect(load.unsent + load.total.served + load.total.lost).toBe(40)
  })

  test('does not blame the server for one that the kit cannot send', async () => {
    const [line, target] = ['--rate 1000000 --duration 300ms --min-rate 900000 --max-p99 500ms', { timeout: '1s' }]
    const { exitCode, check } = await runLoad({ read: quick }, `${line} --connections 8`, { target })
    expect(check('load.rate').note).toContain('the kit itself could not keep the pace')
    expect([exitCode, check('load.min-rate').status, check('load.latency').status]).toEqual([3, 'skipped', 'skipped'])
  })
})

describe('--min-rate', () => {
  test('is judged on what is served after the ramp', async () => {
    const line = '--rate 40 --ramp 500ms --duration 500ms --min-rate 15'
    const read = (_, count) => (count <= 10 ? result() : TOO_MANY)
    const [fading, steady] = await Promise.all([runLoad({ read }, line), runLoad({ read: quick }, line)])
    expect([fading.load.total.served, fading.check('load.min-rate').status]).toEqual([10, 'failed'])
    expect([steady.load.total.served, steady.exitCode]).toEqual([30, 0])
  })

  test('names the limit that makes it impossible, unless another tool could make up for it', async () => {
    const contract = { limits: { few: limit({ max: 2, tools: ['read'] }) } }
    const tools = { read: (_, count) => (count <= 2 ? result() : TOO_MANY), free: quick }
    const line = '--rate 100 --duration 200ms --min-rate 30'
    const alone = await runLoad(tools, `${line} --mix read`, { contract })
    expect(alone.check('load.min-rate').received).toMatch(/limit few makes --min-rate 30 impossible.* at most 10 calls/)
    expect((await runLoad(tools, line, { contract })).err).not.toContain('impossible')
  })
})

describe('--mix', () => {
  function notes(allow, { visibility = 'owner', paid } = {}) {
    const kept = new Map()
    const tools = {
      make: (input, count) => kept.set(`n${count}`, input.title) && result({ id: `n${count}` }),
      get: ({ id }) => (kept.has(id) ? result() : toolError('No such note')),
      drop: ({ id }) => (kept.delete(id) ? result() : toolError('No such note')),
      list: quick,
    }
    const byId = { input: { type: 'object', required: ['id'] }, ids: { '/id': 'note' }, example: { id: 'ID' } }
    const input = { type: 'object', properties: { title: { type: 'string' } } }
    const contract = {
      resources: { note: { visibility, source: { tool: 'make', at: '/id' }, remove: 'drop' } },
      tools: {
        make: { kind: 'acting', input, example: { title: 'A note' }, paid },
        get: { kind: 'reading', ...byId },
        drop: { kind: 'acting', destructive: true, ...byId },
      },
    }
    return { kept, load: (line, more) => runLoad(tools, line, { contract, target: { allow }, ...more }) }
  }
  const titlesIn = (calls) => calls.filter(({ name }) => name === 'make').map(({ input }) => input.title)

  test('keeps to its weights, with real ids and labelled text, and removes what it made', async () => {
    const { kept, load } = notes({ writes: true }, { visibility: 'members' })
    const { exitCode, report, calls } = await load('--mix get=3,make --rate 200 --duration 200ms')
    expect([exitCode, report.load.tools]).toMatchObject([0, [{ served: 30 }, { served: 10 }]])
    expect(new Set(titlesIn(calls)).size).toBe(11)
    for (const title of titlesIn(calls)) expect(title).toMatch(/^Automated conformance test/)
    expect(kept.size).toBe(0)
  })

  test('stops where allow.spend ends, and is then incomplete', async () => {
    const { kept, load } = notes({ writes: true, spend: 11 }, { paid: { exampleCost: 2 } })
    const { exitCode, calls, out } = await load('--mix make --duration 1h')
    expect([exitCode, titlesIn(calls).length, kept.size]).toEqual([3, 5, 0])
    expect(out).toContain('allow.spend pays for no more of make')
  })

  test('stops on a signal, and still removes what it made', async () => {
    const { kept, load } = notes({ writes: true })
    const stop = new AbortController()
    const running = load('--mix make --rate 100 --duration 1h', { signal: stop.signal })
    await expect.poll(() => kept.size, { timeout: 20_000 }).toBeGreaterThan(3)
    stop.abort()
    expect([(await running).exitCode, kept.size]).toEqual([2, 0])
  })

  test.each([
    ['lsit', {}, 'lsit, which the server does not list. It has make, get, drop, list.'],
    ['make', {}, 'make, which the load cannot call. Needs allow.writes'],
    ['get', {}, 'get, which the load cannot call. Needs allow.writes, to call make.'],
    ['drop', { writes: true }, 'works only once on each id'],
  ])('refuses %s before any call', async (mix, allow, complaint) => {
    const { exitCode, err, calls } = await notes(allow).load(`--mix ${mix}`)
    expect([exitCode, calls]).toEqual([2, []])
    expect(err).toContain(complaint)
  })

  test('leaves a quota alone, unless the load fits in it or may use it up', async () => {
    const contract = { limits: { daily: { counts: 'calls', per: 'ip', max: 30, period: 'day', tools: ['dear'] } } }
    const load = (line, allow) => runLoad({ dear: quick, cheap: quick }, line, { contract, target: { allow } })
    expect((await load('--duration 50ms')).load.tools).toMatchObject([{ name: 'cheap' }])
    expect((await load('--mix dear --rate 210 --duration 100ms')).err).toMatch(/quota daily.*at most 20 of it/)
    expect((await load('--mix dear --rate 200 --duration 100ms')).load.total.served).toBe(20)
    expect((await load('--mix dear --rate 250 --duration 100ms', { exhaust: ['daily'] })).load.total.served).toBe(25)
  })

  test("leaves out of the default a tool that refuses the kit's own input", async () => {
    const contract = { tools: { picky: { kind: 'reading' } } }
    const { load, report } = await runLoad({ picky: () => toolError('No'), read: quick }, '--duration 50ms', {
      contract,
    })
    expect(load.tools).toMatchObject([{ name: 'read' }])
    expect(String(report.warnings)).toContain('picky')
  })
})

describe('--baseline', () => {
  const line = '--rate 100 --duration 200ms'
  const against = (earlier, tools, more = line) =>
    runLoad(tools, `${more} --baseline before.json`, { files: { 'before.json': earlier } })

  test('passes a quicker server and fails a slower one, from a file with a BOM and CRLF', async () => {
    const { report } = await runLoad({ read: (_, count) => (count % 4 ? TOO_MANY : taking(200)()) }, line)
    const earlier = `\ufeff${JSON.stringify(report, null, 2).replaceAll('\n', '\r\n')}`
    const [quicker, slower] = await Promise.all([
      against(earlier, { read: quick }),
      against(earlier, { read: taking(1000) }),
    ])
    expect(quicker.check('load.baseline').status).toBe('passed')
    expect(slower.check('load.baseline')).toMatchObject({
      status: 'failed',
      received: expect.stringMatching(/p50 went/),
    })
    expect(slower.check('load.baseline').rerun).toMatch(/--rate 100 --baseline \S+before.json/)
  })

  test('refuses what it cannot compare with, before any call', async () => {
    const tools = { read: quick, other: quick }
    const { report } = await runLoad(tools, line)
    const earlier = JSON.stringify(report)
    for (const [file, more, complaint] of [
      ['<html>', line, 'is not a load report'],
      [JSON.stringify({ ...report, load: undefined }), line, 'is not a load report'],
      [earlier.replace('"servedRate":', '"servedRate":null,"x":'), line, 'is not a load report'],
      [' '.repeat(2 ** 23 + 1), line, 'over 8 MiB'],
      [earlier, '--duration 1s', 'run with --rate 100, and this run has no --rate'],
      [earlier, `${line} --connections 3`, 'run with --connections 256'],
      [earlier, `${line} --mix read=2,other`, 'run with --mix read=1,other=1'],
    ]) {
      const { exitCode, err, calls } = await against(file, tools, more)
      expect([exitCode, calls]).toEqual([2, []])
      expect(err).toContain(complaint)
    }
  })

  test('is not lost to a report of the same name', async () => {
    const earlier = JSON.stringify((await runLoad({ read: quick }, line)).report)
    await inFolder({ 'x.json': earlier }, async (path) => {
      const files = ['--baseline', path('x.json'), '--json', path('x.json')]
      expect((await kit(['load', path('absent.yaml'), ...line.split(' '), ...files])).exitCode).toBe(2)
      expect(existsSync(path('x.json')) && readFileSync(path('x.json'), 'utf8')).toBe(earlier)
    })
  })
})

test.each([
  ['--mix a=0', 'The weight of a must be'],
  ['--mix a=-1', 'The weight of a must be'],
  ['--mix a=', 'The weight of a must be'],
  ['--mix a=1=2', 'The weight of a must be'],
  ['--mix =2', 'needs a tool'],
  ['--mix ,', 'at least one tool'],
  ['--mix a --mix a=2', 'names a twice'],
  ['--rate 1e3', 'calls a second'],
  ['--rate 10 --min-rate 11', 'is above --rate'],
])('refuses %s', async (line, complaint) => {
  const { exitCode, err } = await kit(['load', 'absent.yaml', ...line.split(' ')])
  expect(exitCode).toBe(2)
  expect(err).toContain(complaint)
})
