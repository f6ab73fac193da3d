import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { runKit } from '../../test-support/harness.js'
import { notesContract, notesTarget } from '../../test-support/notes-contract.js'
import { startNotesServer } from '../../test-support/notes-server.js'

const LIMITS = {
  limits: { calls: { counts: 'calls', per: 'key', max: 12, window: '600ms', algorithm: 'sliding', refusal: 'http' } },
}

/** Runs checks while `elsewhere` calls tools with the first primary key, again and again until it returns true. */
async function runBeside(elsewhere, only, { changes, hooks, fault } = {}) {
  const contract = notesContract(changes)
  const server = await startNotesServer(contract, { fault })
  const target = notesTarget(server.urls, { hooks })
  const headers = {
    authorization: `Bearer ${target.keys.primary[0].token}`,
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
  }
  const call = async (name, input = {}) => {
    const params = { name, arguments: input }
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params })
    const reply = await fetch(server.urls[0], { method: 'POST', headers, body })
    return { status: reply.status, text: await reply.text() }
  }
  let isOver = false
  const using = (async () => {
    while (!isOver && !(await elsewhere(call, server.state))) await sleep(10)
  })()
  try {
    return await runKit({ contract, target, args: ['--only', only] })
  } finally {
    isOver = true
    await using
    await server.close()
  }
}

/** Keeps a few calls in the window until the kit has drained it once. */
async function untilRefused(call, { requests }) {
  await sleep(100)
  // Its own calls may happen to find room in each of the kit's tries, so it also looks for the kit's burst.
  const hasBurst = requests.filter(({ params }) => params?.name === 'get_credits').length > 6
  return hasBurst || (await call('list_notes')).status === 429
}

async function spending(call) {
  await call('translate', { text: 'Good day', maxCredits: 2 })
  await sleep(40)
}

describe.concurrent('keys that are in use elsewhere', () => {
  test('leave a limit unproved, and the server unblamed', async () => {
    const { exitCode, out, err, report } = await runBeside(untilRefused, 'limits.not-too-tight', { changes: LIMITS })
    expect(exitCode, out).toBe(3)
    expect(report.checks).toMatchObject([
      { note: expect.stringMatching(/in use elsewhere.*FIXTURES.*concurrency group/) },
    ])
    expect(err).not.toContain('FAIL')
  })

  test('excuse a wrong charge, once the balance is seen to move by itself', async () => {
    const { exitCode, out, report } = await runBeside(spending, 'credits.charge,credits.max', {
      fault: 'charges-the-cap',
    })
    expect(exitCode, out).toBe(3)
    expect(report.warnings.join()).toContain('The balance changed while the kit only read')
  })

  test('never excuse a leak', async () => {
    const { idsOf, out } = await runBeside(spending, 'isolation.markers', { fault: 'lists-all-notes' })
    expect(idsOf('failed'), out).toContain('isolation.markers:list_notes')
  })

  test('are no excuse where a setup hook has made them', async () => {
    const options = { changes: LIMITS, hooks: { setup: 'true' } }
    expect((await runBeside(untilRefused, 'limits.not-too-tight', options)).exitCode).toBe(1)
  })
})
