import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { describe, test } from 'vitest'
import { inFolder, listen, runKit } from './test-support/harness.js'
import { KEYS, limit, notesContract, notesTarget, SEEDED_NOTE } from './test-support/notes-contract.js'
import { runOnNotes } from './test-support/notes-run.js'
import { startNotesServer } from './test-support/notes-server.js'
import { ENV, startStranger } from './test-support/stranger-server.js'

const [KEY] = Object.keys(KEYS)
const oneKey = { keys: { primary: KEY }, hooks: {} }
/** A child must not annotate the job that runs these tests, or write to its summary. */
const OUTSIDE_CI = { ...process.env, GITHUB_ACTIONS: '', GITHUB_STEP_SUMMARY: '' }
const only = (prefixes, ...more) => ['--only', prefixes, ...more]

describe.concurrent('the exit code', () => {
  test.for([
    [0, 'skips alone do not matter', only('door.health,isolation.')],
    [3, '--strict and a missing key', only('door.health,isolation.', '--strict')],
    [0, '--strict and a missing hook', only('door.health,door.outage', '--strict')],
    [3, '--require and a missing hook', only('door.health,door.outage', '--require', 'door.outage')],
    [2, 'no check ran', only('door.outage')],
    [2, 'no check matches', only('dor.')],
    [2, 'an option is wrong', ['--seed', 'x']],
    [2, 'a report would replace a folder', only('door.health', '--html', '.')],
  ])('is %i when: %s', async ([code, , args], { expect }) => {
    expect((await runOnNotes({ target: oneKey, args })).exitCode).toBe(code)
  })

  test('is 2 for a mistyped tool in a limit, with its line', async ({ expect }) => {
    const contract = { limits: { lists: limit({ counts: 'calls', tools: ['list_note'], max: 5 }) } }
    const { exitCode, err } = await runOnNotes({ contract, args: only('door.health') })
    expect(exitCode).toBe(2)
    expect(err).toMatch(/:\d+.* limits.lists.tools names list_note, which is neither/)
  })

  test('is 2 for a mistyped tool in allow.writes, with its line', async ({ expect }) => {
    const { exitCode, err } = await runOnNotes({ target: { allow: { writes: ['create_notes'] } } })
    expect(exitCode).toBe(2)
    expect(err).toMatch(/target.yaml:\d+:\d+: allow.writes names create_notes, which is not among.*create_note,/)
  })

  test.for([
    ['has no credit left', (keys) => keys.noCredits],
    ['is left out', () => undefined],
  ])('is 3 under --strict where the lowCredits key %s', async ([, lowCredits], { expect }) => {
    const target = ({ keys }) => ({ keys: { ...keys, noCredits: undefined, lowCredits: lowCredits(keys) } })
    expect((await runOnNotes({ target, args: only('credits.overspend', '--strict') })).exitCode).toBe(3)
  })

  test('is 3 under --strict where a source does not give its id', async ({ expect }) => {
    const resources = { ...notesContract().resources, note: { source: { tool: 'create_note', at: '/id' } } }
    expect((await runOnNotes({ contract: { resources }, args: only('isolation.', '--strict') })).exitCode).toBe(3)
  })

  test('is 2 for a refused primary key, and for no server', async ({ expect }) => {
    const refused = await runOnNotes({ target: { keys: { primary: 'wrong-key' } } })
    const gone = await listen(() => {})
    await gone.close()
    const unreachable = await runKit({ target: { ...oneKey, url: gone.origin }, contract: notesContract() })
    expect(refused).toMatchObject({ exitCode: 2, err: expect.stringContaining('refused the primary key with 401') })
    expect(unreachable).toMatchObject({ exitCode: 2, err: expect.stringContaining('Cannot reach') })
  })

  test.for([
    ['hangs', () => {}, /no complete answer within 0.3 s/],
    [
      'never ends its stream',
      (_, to) => to.writeHead(200, { 'content-type': 'text/event-stream' }).write(': hi\n\n'),
      /no complete/,
    ],
    ['answers garbage', (_, to) => to.end(Buffer.from([0, 255, 27, 60])), /200/],
    ['does not speak HTTP', (from) => from.socket.end('hello\n'), /Parse Error/],
    ['answers null', (_, to) => to.end('{"jsonrpc":"2.0","id":1,"result":null}'), /null/],
  ])('is 1 for a server that %s', async ([, handler, received], { expect }) => {
    const server = await listen(handler)
    const target = { ...oneKey, url: server.origin, timeout: '300ms' }
    const { exitCode, troubles, idsOf } = await runKit({ target, contract: notesContract() })
    await server.close()
    expect(troubles).toMatchObject([{ id: 'protocol.connect', received: expect.stringMatching(received) }])
    expect([exitCode, idsOf('passed')]).toEqual([1, []])
  })
})

describe.concurrent('the kit', () => {
  const namesCalled = ({ state }) => new Set(state.requests.map(({ params }) => params?.name))

  test('only reads without allow', async ({ expect }) => {
    const { server, troubles } = await runOnNotes({ target: { allow: {}, hooks: {} } })
    const acting = Object.entries(notesContract().tools).filter(([, { kind }]) => kind === 'acting')
    expect(troubles).toEqual([])
    expect(acting.filter(([name]) => namesCalled(server).has(name))).toEqual([])
  })

  test('spends no more than allowed, even where the server refuses nothing', async ({ expect }) => {
    const target = { allow: { writes: true, spend: 9 } }
    const { server } = await runOnNotes({
      fault: 'ignores-max-credits',
      target,
      args: only('credits.,tools.,isolation.'),
    })
    const left = Object.values(server.service.balances).reduce((sum, balance) => sum + balance)
    expect(2055 - left).toBe(8)
  })

  test('never gives a destructive tool what it did not make', async ({ expect }) => {
    const contract = { resources: { note: { remove: 'delete_note' }, notice: {} } }
    const { server, idsOf } = await runOnNotes({ contract, target: { ids: { note: { own: SEEDED_NOTE } }, hooks: {} } })
    expect(idsOf('passed')).toContain('isolation.foreign-id:get_note/noteId')
    expect(namesCalled(server).has('delete_note')).toBe(false)
  })

  test('calls an openWorld tool only when it is named', async ({ expect }) => {
    const { tools } = notesContract()
    const contract = { tools: { ...tools, create_note: { ...tools.create_note, openWorld: true } } }
    const called = async (writes) => {
      const { server } = await runOnNotes({ contract, target: { allow: { writes } }, args: only('tools.examples') })
      return namesCalled(server).has('create_note')
    }
    expect([await called(true), await called(['create_note'])]).toEqual([false, true])
  })

  test('sends a tool with fuzz: false nothing but its example', async ({ expect }) => {
    const { tools } = notesContract()
    for (const name of ['create_note', 'list_notes']) tools[name].fuzz = false
    const { server, troubles } = await runOnNotes({ contract: { tools }, target: { hooks: {} } })
    const inputsOf = (name) =>
      server.state.requests.flatMap(({ params }) => (params?.name === name ? [params.arguments] : []))
    expect(troubles).toEqual([])
    for (const name of ['create_note', 'list_notes']) {
      expect(new Set(inputsOf(name).map((input) => JSON.stringify(input)))).toEqual(
        new Set([JSON.stringify(tools[name].example)]),
      )
    }
  })

  test('writes little where others can see it, and says each time that it is a test', async ({ expect }) => {
    const resources = { ...notesContract().resources }
    resources.note = { ...resources.note, visibility: 'members', remove: undefined }
    const { server, troubles } = await runOnNotes({
      contract: { resources },
      target: { hooks: {} },
      args: only('tools.,scopes.,isolation.'),
    })
    const texts = [...server.service.notes].flatMap(([id, { text }]) => (id === SEEDED_NOTE ? [] : [text]))
    expect(troubles).toEqual([])
    expect(texts.filter((text) => !/^(Automated conformance test|Test: )/.test(text))).toEqual([])
    expect(texts.length).toBeGreaterThan(0)
    expect(texts.length).toBeLessThanOrEqual(6)
  })

  test('raises no alarm on a quota that an earlier run used up', async ({ expect }) => {
    const monthly = limit({
      counts: 'calls',
      per: 'account',
      max: 90,
      window: undefined,
      period: 'month',
      refusal: 'tool-error',
    })
    const contract = notesContract({ limits: { monthly } })
    const server = await startNotesServer(contract)
    const target = notesTarget(server.urls, { allow: { writes: true, spend: 50, exhaust: ['monthly'] }, hooks: {} })
    const first = await runKit({ target, contract, args: only('limits.') })
    const second = await runKit({ target, contract })
    await server.close()
    expect(first.idsOf('passed')).toContain('limits.not-too-loose:monthly')
    expect(second.troubles).toEqual([])
    expect(second.idsOf('passed').filter((id) => /^(tools.invalid|limits)/.test(id))).toEqual([])
  })

  test('sends the same inputs for the same seed', async ({ expect }) => {
    const inputs = async (seed) => {
      const { server } = await runOnNotes({ args: only('tools.valid-input:list_notes', '--seed', seed) })
      return server.state.requests.map(({ params }) => params?.arguments)
    }
    expect(await inputs('1')).toEqual(await inputs('1'))
    expect(await inputs('1')).not.toEqual(await inputs('2'))
  })

  test('cleans up after its output is closed', async ({ expect }) => {
    const server = await startStranger()
    const main = fileURLToPath(new URL('main.ts', import.meta.url))
    const child = spawn(process.execPath, ['--import', 'tsx', main, 'run', server.url], {
      env: { ...OUTSIDE_CI, ...ENV },
    })
    await once(child.stderr, 'data')
    for (const stream of [child.stdout, child.stderr]) stream.destroy()
    expect([await once(child, 'exit'), server.state.sessions.size]).toEqual([[0, null], 0])
    await server.close()
  })

  test('ends the outage and tears down on a signal', async ({ expect }) => {
    const server = await startNotesServer(notesContract())
    await inFolder({ log: '' }, async (path) => {
      const log = (word) => `echo ${word} >> "${path('log')}"`
      const hooks = { outage: { start: log('start'), stop: log('stop') }, teardown: log('teardown') }
      await inFolder({ 't.yaml': { ...oneKey, url: server.urls[0], hooks } }, async (file) => {
        const main = fileURLToPath(new URL('main.ts', import.meta.url))
        const child = spawn(
          process.execPath,
          ['--import', 'tsx', main, 'run', file('t.yaml'), ...only('door.outage')],
          { env: OUTSIDE_CI },
        )
        await once(child.stderr, 'data')
        child.kill('SIGTERM')
        expect(await once(child, 'exit')).toEqual([2, null])
      })
      expect(readFileSync(path('log'), 'utf8')).toBe('start\nstop\nteardown\n')
    })
    await server.close()
  })
})

describe.concurrent('known failures', () => {
  const run = (fault, known) =>
    runOnNotes({
      fault,
      files: { 'known.yaml': known },
      args: only('door.', '--known-failures', 'known.yaml'),
      target: oneKey,
    })

  test('do not fail the run', async ({ expect }) => {
    const { exitCode, troubles } = await run('caps-declared-size-only', [{ id: 'door.body-size', reason: 'Soon.' }])
    expect(troubles).toMatchObject([{ id: 'door.body-size:chunked', status: 'warning', known: true }])
    expect(exitCode).toBe(0)
  })

  test('fail it once they are stale', async ({ expect }) => {
    const { exitCode, troubles } = await run(undefined, '# why\n- door.health\n')
    expect(troubles).toMatchObject([
      { id: 'door.health', received: expect.stringContaining('known.yaml:2:3: the entry is stale') },
    ])
    expect(exitCode).toBe(1)
  })

  test('must name checks', async ({ expect }) => {
    expect(await run(undefined, ['door.helth'])).toMatchObject({
      exitCode: 2,
      err: expect.stringContaining('not a check'),
    })
  })
})

describe.concurrent('reports', () => {
  test("mask keys, and keep the server's text as text", async ({ expect }) => {
    const { out, err, html, junit, report } = await runOnNotes({ fault: 'hostile-text', args: only('door.,auth.') })
    for (const text of [out + err, html, junit, JSON.stringify(report)]) {
      expect(text).not.toMatch(/key-(primary|revoked|other|spare)/)
      expect(text).not.toContain('\u001b')
    }
    expect(out).toContain("<script>document.title='run'</script>\\u001b[2J Bearer $KEY_PRIMARY_1")
    expect(html + junit).not.toContain('<script')
    expect(junit.match(/<failure /g)).toHaveLength(report.summary.failed)
  })

  test('give a curl line that repeats the failure', async ({ expect }) => {
    const contract = notesContract()
    const server = await startNotesServer(contract, { fault: 'cap-one-short' })
    const { troubles, out } = await runKit({
      target: { ...oneKey, url: server.urls[0] },
      contract,
      args: only('door.body-size:sized'),
    })
    const { stdout } = await promisify(execFile)('sh', ['-c', troubles[0].curl], {
      env: { ...process.env, KEY_PRIMARY: KEY },
    })
    await server.close()
    expect(stdout).toMatch(/^HTTP\/1.1 413/)
    expect(troubles[0].curl.length).toBeLessThan(700)
    expect(out).toMatch(
      /Rule +A body.*\n +Expected a result for a body of 8192 bytes\n +Received 413.*\n +Repeat .* --seed 7\n +Replay.*\n +Where +\$KEY_PRIMARY is the primary key/,
    )
  })
})
