import { createHash } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'
import { describe, test } from 'vitest'
import { shippedNames } from '../config/shipped.js'
import { inFolder, kit, listen, runKit } from '../test-support/harness.js'
import { KEYS, limit, notesContract } from '../test-support/notes-contract.js'
import { startNotesServer } from '../test-support/notes-server.js'

const keys = { primary: Object.keys(KEYS)[0] }
const QUICK = ['--only', 'door.health']
const withWindow = (window) => notesContract({ limits: { budget: limit({ max: 60, window }) } })

async function runAgainst(served, contract, { fault, args = [], ...options } = {}) {
  const server = await startNotesServer(served, { fault })
  const outcome = await runKit({ target: { url: server.urls, keys }, contract, args: [...QUICK, ...args], ...options })
  await server.close()
  return outcome
}

describe.concurrent('a named contract', () => {
  const [name] = shippedNames()
  const original = readFileSync(new URL(`../../../generated/${name}/contract.json`, import.meta.url))

  async function contractOf(files, args = []) {
    const server = await startNotesServer(notesContract())
    const target = { url: server.urls[0], keys, contract: name }
    const { report, err } = await runKit({ target, files, args: [...QUICK, ...args] })
    await server.close()
    return { ...report.contract, err }
  }

  test('is the one that the kit ships, unless a file has that name', async ({ expect }) => {
    expect((await contractOf({})).sha256).toBe(createHash('sha256').update(original).digest('hex'))
    expect((await contractOf({ [name]: notesContract() })).name).toBe('notes-mcp')
  })

  test('that is unknown gets a list of those there are', async ({ expect }) => {
    expect((await contractOf({}, ['--contract', 'nothing'])).err).toContain(`Those are: ${shippedNames().join(', ')}.`)
  })
})

describe.concurrent('a server that publishes', () => {
  test('another version is said to, first in every report, and is held to the given one', async ({ expect }) => {
    const given = notesContract({ http: { ...notesContract().http, maxBatch: 2 } })
    const { out, report, html, junit, idsOf } = await runAgainst(notesContract(), given, {
      args: ['--only', 'batch.size'],
    })
    const [first, second] = out.split('\n')
    expect(first).toMatch(
      /^The server at .* publishes another version of the contract, with 1 difference: http.maxBatch\./,
    )
    expect(second).toBe('  http.maxBatch: 4 on the server, 2 in the given contract')
    expect(Object.entries(report)[0]).toMatchObject(['mismatch', { summary: first }])
    expect(html).toMatch(/<\/style>\s*<div class="mismatch"><p><b>The server at/)
    expect(junit).toMatch(/<properties>\s*<property name="mismatch" value="The server at/)
    expect(idsOf('failed')).toEqual(['batch.size'])
  })

  test('a great deal else gets a short list', async ({ expect }) => {
    const extras = Array.from({ length: 500 }, (_, index) => [`x-${index}${'k'.repeat(500)}`, 'v'.repeat(500)])
    const { report, exitCode } = await runAgainst(notesContract(Object.fromEntries(extras)), notesContract())
    expect([exitCode, report.mismatch.count]).toEqual([0, 500])
    expect(JSON.stringify(report.mismatch).length).toBeLessThan(6000)
  })

  test('nothing is no error', async ({ expect }) => {
    const { exitCode, report } = await runAgainst(notesContract(), notesContract(), { fault: 'has-no-contract' })
    expect([exitCode, report.published, report.mismatch]).toEqual([0, 'none', undefined])
  })

  test('short windows fits with its overlay, and every report says what that changed', async ({ expect }) => {
    const files = { 'o.yaml': { limits: { budget: { window: '1s' } } } }
    const options = { files, args: ['--overlay', 'o.yaml'] }
    const { out, html, junit, report } = await runAgainst(withWindow('1s'), withWindow('1m'), options)
    expect(report).toMatchObject({ published: 'same', limits: { budget: { max: 60, window: '1s' } } })
    for (const text of [out, html, junit].map((text) => text.replaceAll('&#34;', '"'))) {
      const facts = ['budget: 60 messages per 1s', 'limits.budget.window from "60s" to "1s"', '--only door.health']
      for (const fact of [...facts, report.contract.sha256, report.contract.source, report.kit])
        expect(text).toContain(fact)
    }
  })
})

describe.concurrent('--wait', () => {
  /** Answers each look at its contract with the next of `answers`, and then as the last. */
  async function instance(answers) {
    const looks = []
    const server = await listen((request, response) => {
      const answer = answers[Math.min(looks.push(request.url), answers.length) - 1]
      if (answer === 'reset') request.socket.destroy()
      else if (typeof answer === 'number') response.writeHead(answer).end()
      else response.end(JSON.stringify(answer))
    })
    return { ...server, looks }
  }

  async function waitFor(instances, time, options) {
    return inFolder({ 'c.yaml': withWindow('1s') }, async (path) => {
      const setup = `touch "${path('made')}"; exit 1`
      const target = { url: instances.map(({ origin }) => origin), contract: path('c.yaml'), hooks: { setup } }
      const outcome = await runKit({ target, args: ['--wait', time], ...options })
      await Promise.all(instances.map(({ close }) => close()))
      return { ...outcome, reachedSetup: existsSync(path('made')) }
    })
  }

  test('lasts through failures until every instance has the contract, and only then makes keys', async ({ expect }) => {
    const instances = [
      await instance([withWindow('1s')]),
      await instance(['reset', 503, withWindow('2s'), withWindow('1s')]),
    ]
    const { reachedSetup } = await waitFor(instances, '50s')
    expect([reachedSetup, instances[1].looks.length]).toEqual([true, 4])
  })

  test.for([
    ['another version', withWindow('2s'), /not deployed within 300ms.* 1 difference: limits.budget.window/],
    ['none', 404, /answered 404. For a server that publishes no contract, leave out --wait/],
  ])(
    'ends with exit code 2, and no keys made, where the server publishes %s',
    async ([, answer, error], { expect }) => {
      const { exitCode, reachedSetup, report } = await waitFor([await instance([answer])], '300ms')
      expect([exitCode, reachedSetup, report.contract.name]).toEqual([2, false, 'notes-mcp'])
      expect(report.error).toMatch(error)
    },
  )

  test('ends on a signal', async ({ expect }) => {
    const { exitCode, err } = await waitFor([await instance([503])], '1h', { signal: AbortSignal.timeout(500) })
    expect([exitCode, err.split('\n').at(-1)]).toEqual([2, 'Stopped.'])
  })

  test('needs a contract', async ({ expect }) => {
    const { exitCode, err } = await kit(['run', 'http://127.0.0.1:1/mcp', '--wait', '5m'])
    expect([exitCode, err]).toEqual([2, expect.stringContaining('--wait needs the contract')])
  })

  test('and --overlay are in the command that repeats a failure', async ({ expect }) => {
    const options = { fault: 'no-health', files: { 'o.yaml': '' }, args: ['--wait', '120', '--overlay', 'o.yaml'] }
    const { troubles } = await runAgainst(notesContract(), notesContract(), options)
    expect(troubles[0].rerun).toMatch(/--overlay \S+o.yaml --wait 2m --only door.health/)
  })
})
