import { describe, test, vi } from 'vitest'
import { runKit } from '../test-support/harness.js'
import { limit, notesContract, SEEDED_NOTE, withDrafts } from '../test-support/notes-contract.js'
import { runOnNotes } from '../test-support/notes-run.js'
import { sdkContract, startSdkServer } from '../test-support/sdk-server.js'

vi.setConfig({ maxConcurrency: 12, testTimeout: 180_000 })

const sliding = (fields) => limit({ algorithm: 'sliding', window: '2s', ...fields })
const plans = ['free', 'pro']

/** The notes server promises none of these. They are proved in caps/caps.test.ts. */
const OF_THE_SHOP = ['credits.metered', 'credits.charge-meta', 'credits.allowance', 'credits.daily-default']

describe.concurrent('a server that keeps its contract', () => {
  test('passes every check, and is left as it was found', async ({ expect }) => {
    const limits = {
      'key-messages': sliding({ max: 60 }),
      'account-messages': sliding({ per: 'account', max: 120 }),
      connections: sliding({ counts: 'key-exchanges', per: 'ip', max: 10, remember: '15m' }),
    }
    const [contract, target] = [{ ...withDrafts(), limits }, { allow: { writes: true, spend: 400 } }]
    const { troubles, exitCode, idsOf, server } = await runOnNotes({ contract, target, args: ['--strict'] })
    expect(troubles).toEqual([])
    expect(idsOf('skipped').filter((id) => !id.startsWith('limits.'))).toEqual([
      'protocol.capabilities',
      ...['protocol.instructions', 'protocol.oldest-revision', 'protocol.declared-refusals'],
      'protocol.sessions',
      'protocol.request-id',
      // These are proved in callers.test.ts.
      ...['auth.key-header', 'auth.anonymous-open', 'auth.anonymous-closed', 'auth.anonymous-bad-key'],
      'scopes.borrowed-session',
      // These and the others about upstreams are proved in upstreams.test.ts.
      ...['scopes.tool-list', 'tools.pages', 'tools.replay'],
      // What this contract does not promise is proved in promises/promises.test.ts.
      ...['tools.untrusted', 'tools.upstream', 'tools.error-codes', 'tools.sentences'],
      ...['scenarios.passes', 'scenarios.revisions', 'scenarios.upload-size'],
      'credits.price',
      ...OF_THE_SHOP,
      'isolation.rate-headers',
      ...['isolation.anonymous', 'isolation.session', 'isolation.free-replay', 'isolation.odd-id'],
    ])
    expect(idsOf('passed')).toContain('limits.shared-by-keys:account-messages')
    expect(exitCode).toBe(0)
    expect([...server.service.notes.keys(), ...server.service.drafts.keys()]).toEqual([SEEDED_NOTE])
  })

  test.for([16, 17, 18])('is not failed when a fixed window turns after %i edits', async (turnAfter, { expect }) => {
    const { target, close } = await startSdkServer({ turnAfter })
    const args = ['--only', 'limits.shared-by-keys:edits']
    const { troubles, idsOf } = await runKit({ target, files: { 'todo.yaml': sdkContract }, args })
    await close()
    expect(troubles).toEqual([])
    expect(idsOf('passed')).toContain('limits.shared-by-keys:edits')
  })

  test('is not failed for ending idle sessions', async ({ expect }) => {
    const { target, close } = await startSdkServer({ idleMs: 1000 })
    const args = ['--only', 'limits.,batch.']
    const { troubles, report } = await runKit({ target, files: { 'todo.yaml': sdkContract }, args })
    await close()
    expect(troubles).toEqual([])
    expect(report.checks.find(({ id }) => id === 'batch.counting').note).toMatch(/ended a session/)
  })

  test.for([
    ['a token bucket', { algorithm: 'bucket' }, 'bucket'],
    ['a token bucket that is not declared', {}, 'bucket'],
    ['a fixed window', { algorithm: 'fixed' }, 'fixed'],
    ['a limit per user', { per: 'user', algorithm: 'sliding' }, 'sliding'],
    ['a limit by plan', { max: { free: 12, pro: 20 }, algorithm: 'sliding' }, 'sliding'],
    ['acting calls as tool errors', { counts: 'calls', kind: 'acting', refusal: 'tool-error' }, 'sliding'],
  ])('passes with %s', async ([, fields, algorithm], { expect }) => {
    const budget = limit({ max: 20, window: '2s', ...fields })
    const { troubles, idsOf } = await runOnNotes({
      contract: { plans, limits: { budget } },
      enforced: { budget: { ...budget, algorithm } },
      args: ['--only', 'limits.,batch.'],
    })
    expect(troubles).toEqual([])
    expect(idsOf('passed').filter((id) => id.startsWith('limits.not-too-loose'))).toHaveLength(fields.max ? 2 : 1)
    expect(idsOf('passed').includes('limits.refill:budget')).toBe(fields.algorithm === 'bucket')
  })

  test('is only warned of batches where its limit counts requests', async ({ expect }) => {
    const limits = { budget: sliding({ counts: 'requests', max: 20 }) }
    const { troubles, idsOf } = await runOnNotes({ contract: { limits }, args: ['--only', 'limits.,batch.'] })
    expect(troubles).toMatchObject([{ id: 'batch.counting', status: 'warning' }])
    expect(idsOf('passed')).toEqual(expect.arrayContaining(['limits.not-too-loose:budget', 'limits.coverage:budget']))
  })

  test.for([
    ['tells dead keys apart', 'auth.dead-keys', { auth: { uniform: false } }, 'tells-revoked-apart'],
    ['answers a missing scope with a JSON-RPC error', 'scopes.refused', { missingScope: 'rpc-error' }],
  ])('passes where it %s, as its contract says', async ([, check, contract, fault], { expect }) => {
    const { report } = await runOnNotes({ contract, fault, args: ['--only', check] })
    expect(new Set(report.checks.map(({ status }) => status))).toEqual(new Set(['passed']))
  })

  test('is sent no maxCredits that a paid tool does not offer', async ({ expect }) => {
    const { tools } = notesContract()
    const { input } = tools.translate
    input.properties.maxCredits = undefined
    Object.assign(input, { properties: JSON.parse(JSON.stringify(input.properties)), required: ['text'] })
    const args = ['--only', 'credits.,tools.,isolation.foreign-id:translate']
    const { troubles, idsOf, server } = await runOnNotes({ contract: { tools }, args })
    expect(troubles).toEqual([])
    expect(idsOf('passed')).toEqual(expect.arrayContaining(['credits.charge:translate', 'credits.overspend']))
    expect(idsOf('skipped')).toContain('credits.max-credits:translate')
    expect(JSON.stringify(server.state.requests)).not.toContain('maxCredits')
  })

  test('passes where a new resource settles by itself', async ({ expect }) => {
    const args = ['--only', 'isolation.foreign-id:pin_note']
    const { idsOf } = await runOnNotes({ fault: 'indexes-later', args })
    expect(idsOf('passed')).toEqual(['isolation.foreign-id:pin_note/noteId'])
  })

  test.for([
    ['prose', { type: 'string', maxLength: 80 }, 'Buy milk'],
    ['a slug', { type: 'string', pattern: '^[a-z-]{1,12}$' }, 'shopping'],
    ['an address', { type: 'string', format: 'email' }, 'ann@example.com'],
  ])('is checked for isolation where %s must be unique', async ([, schema, text], { expect }) => {
    const { tools } = notesContract()
    tools.create_note.input.properties.text = schema
    tools.create_note.example = { text }
    const args = ['--strict', '--only', 'tools.examples,isolation.foreign-id']
    const { idsOf, troubles } = await runOnNotes({ contract: { tools }, args, fault: 'wants-unique-text' })
    expect([...troubles, ...idsOf('skipped').filter((id) => /_note\b/.test(id))]).toEqual([])
    expect(idsOf('passed')).toContain('isolation.foreign-id:delete_note/noteId')
  })

  test('plants its text beside a name that must be unique', async ({ expect }) => {
    const { tools } = notesContract()
    tools.create_note.input.properties.slug = { type: 'string', pattern: '^[a-z]{1,12}$' }
    tools.create_note.example.slug = 'shopping'
    const args = ['--only', 'tools.examples:create_note,isolation.markers,credits.free-tools:create_note']
    const { idsOf } = await runOnNotes({ contract: { tools }, args, fault: 'lists-all-notes' })
    expect(idsOf('failed')).toEqual(['isolation.markers:list_notes'])
    expect(idsOf('passed')).toContain('credits.free-tools:create_note')
  })

  test('has its credits checked where a paid tool works once on each resource', async ({ expect }) => {
    const { translate, ...tools } = notesContract().tools
    const { maxCredits, idempotencyKey } = translate.input.properties
    tools.print_note = structuredClone({
      ...tools.pin_note,
      paid: { ...translate.paid, price: translate.paid.exampleCost },
    })
    Object.assign(tools.print_note.input.properties, { maxCredits, idempotencyKey })
    const run = (fault) =>
      runOnNotes({ contract: { tools }, fault, args: ['--only', 'tools.examples:print,credits.,isolation.idem'] })
    const { troubles, idsOf } = await run()
    expect([...troubles, ...idsOf('skipped')]).toEqual(OF_THE_SHOP)
    for (const [fault, check] of [
      ['never-replays', 'credits.replay'],
      ['ignores-max-credits', 'credits.max-credits:print_note'],
      ['overspends', 'credits.overspend'],
    ]) {
      expect((await run(fault)).idsOf('failed')).toContain(check)
    }
  })

  test('has the ids checked of a tool with a quota of its own', async ({ expect }) => {
    const edits = { counts: 'calls', tools: ['edit_note'], per: 'account', period: 'day', refusal: 'tool-error' }
    const run = (options) =>
      runOnNotes({
        contract: { limits: { edits: { ...edits, max: 60 } } },
        args: ['--only', 'isolation.foreign-id:edit_note'],
        ...options,
      })
    const statusOf = async (options) => (await run(options)).report.checks[0].status
    expect(await statusOf({})).toBe('passed')
    expect(await statusOf({ fault: 'tells-foreign-apart' })).toBe('failed')
    expect(await statusOf({ enforced: { edits: { ...edits, max: 1 } } })).toBe('skipped')
  })

  test('is incomplete under --strict where a quota leaves no room to check isolation', async ({ expect }) => {
    const daily = { counts: 'calls', tools: ['create_note'], per: 'account', max: 3, period: 'day' }
    const args = ['--strict', '--only', 'isolation.foreign-id']
    const { exitCode, troubles } = await runOnNotes({ contract: { limits: { daily } }, args })
    expect([exitCode, troubles]).toEqual([3, []])
  })

  test('is incomplete under --strict where nothing can be made to check isolation with', async ({ expect }) => {
    const { exitCode, report } = await runOnNotes({ fault: 'is-full', args: ['--strict', '--only', 'isolation.'] })
    expect(exitCode).toBe(3)
    expect(report.checks.find(({ id }) => id.includes('get_note')).note).toMatch(/refused to make a note.*ids.note.own/)
  })

  test('passes where the ids of an example must differ', async ({ expect }) => {
    const { tools } = notesContract()
    Object.assign(tools.translate.input.properties.glossary, { minItems: 2, uniqueItems: true })
    tools.translate.example.glossary = [{ noteId: 'one' }, { noteId: 'another' }]
    const args = ['--only', 'tools.examples:translate,isolation.foreign-id:translate']
    const sound = await runOnNotes({ contract: { tools }, args })
    expect(sound.report.checks.map(({ status }) => status)).toEqual(['passed', 'passed'])
    const faulty = await runOnNotes({ contract: { tools }, args, fault: 'checks-last-item' })
    expect(faulty.idsOf('failed')).toEqual(['isolation.foreign-id:translate/glossary/*/noteId'])
  })

  test('has each id checked that the contract names by its place in an array', async ({ expect }) => {
    const { tools } = notesContract()
    tools.translate.input.properties.glossary.items = { type: 'string' }
    tools.translate.example.glossary = ['one', 'another']
    tools.translate.ids = { '/glossary/0': 'note', '/glossary/1': 'note' }
    const args = ['--only', 'isolation.foreign-id:translate']
    expect((await runOnNotes({ contract: { tools }, args })).idsOf('passed')).toHaveLength(2)
    const faulty = await runOnNotes({ contract: { tools }, args, fault: 'checks-first-item' })
    expect(faulty.idsOf('failed')).toContain('isolation.foreign-id:translate/glossary/1')
  })

  test('is not said to keep a limit that the load never reached', async ({ expect }) => {
    const limits = { narrow: sliding({ max: 5 }), wide: sliding({ per: 'account', max: 500 }) }
    const args = ['--duration', '1s', '--connections', '2']
    const { idsOf } = await runOnNotes({ contract: { limits }, command: 'load', args })
    expect(idsOf('skipped')).toEqual(['load.within-limits:wide'])
  })

  test('passes under load', async ({ expect }) => {
    const contract = { limits: { budget: sliding({ max: 10 }) } }
    const { idsOf } = await runOnNotes({ contract, command: 'load', args: ['--duration', '1s', '--connections', '2'] })
    expect(idsOf('passed')).toEqual(
      expect.arrayContaining(['load.within-limits:budget', 'load.retry-after', 'load.no-errors']),
    )
  })
})

describe.concurrent('published limits pages', () => {
  const quota = { counts: 'calls', per: 'account', except: ['get_credits'], refusal: 'tool-error' }
  const limits = {
    monthly: { ...quota, max: { free: 6 }, period: 'month' },
    daily: { ...quota, max: { free: 'unlimited', pro: 600 }, period: 'day' },
  }

  test('6 calls a month on one plan and 600 a day on another, with one tool exempt', async ({ expect }) => {
    const target = { allow: { writes: true, spend: 50, exhaust: ['monthly', 'daily'] } }
    const { troubles, idsOf } = await runOnNotes({ contract: { plans, limits }, target })
    expect(troubles).toEqual([])
    expect(idsOf('passed')).toContain('limits.unlimited:monthly/pro')
    for (const check of ['not-too-tight', 'not-too-loose', 'refusal-style', 'exempt', 'coverage']) {
      expect(idsOf('passed')).toEqual(
        expect.arrayContaining([`limits.${check}:monthly/free`, `limits.${check}:daily/pro`]),
      )
    }
  })

  test('a quota is drained at the pace of a window that holds less', async ({ expect }) => {
    const daily = { ...quota, max: 90, period: 'day' }
    const { troubles, idsOf } = await runOnNotes({
      contract: { limits: { daily, pace: sliding({ per: 'account', max: 30, window: '500ms' }) } },
      target: { allow: { writes: true, exhaust: ['daily'] } },
      args: ['--only', 'limits.'],
    })
    expect(troubles).toEqual([])
    const checks = ['not-too-tight', 'not-too-loose', 'shared-by-keys', 'independent', 'exempt', 'coverage']
    expect(idsOf('passed')).toEqual(expect.arrayContaining(checks.map((check) => `limits.${check}:daily`)))
  })

  test('a quota that would take too long is left alone', async ({ expect }) => {
    const daily = { ...quota, max: 5000, period: 'day' }
    const { report, server } = await runOnNotes({
      contract: { limits: { daily, pace: limit({ per: 'account', max: 60, window: '1m' }) } },
      target: { allow: { exhaust: ['daily'] } },
      args: ['--only', 'limits.not-too-loose:daily'],
    })
    expect(report.checks).toMatchObject([{ status: 'skipped', note: expect.stringMatching(/^pace makes 5000 req/) }])
    expect(server.state.requests.length).toBeLessThan(20)
  })

  test('a quota that allow.exhaust does not name is mostly left alone', async ({ expect }) => {
    const { troubles, report, server } = await runOnNotes({ contract: { plans, limits } })
    const counted = server.state.requests.filter(({ params }) => params?.name in notesContract().tools)
    expect(troubles).toEqual([])
    expect(counted.filter(({ params }) => params.name !== 'get_credits').length).toBeLessThan(20)
    expect(report.checks.find(({ id }) => id === 'limits.not-too-loose:monthly/free').note).toMatch(/allow.exhaust/)
    expect(report.checks.find(({ id }) => id === 'tools.examples:get_note').note).toMatch(/monthly \(6 per month\)/)
  })

  test('a class of heavy tools at 5 a window, answered with 429', async ({ expect }) => {
    const heavy = sliding({ counts: 'calls', tools: ['list_notes', 'translate'], max: 5 })
    const { troubles, idsOf } = await runOnNotes({
      contract: { limits: { heavy } },
      args: ['--only', 'limits.,tools.ex'],
    })
    expect(troubles).toEqual([])
    const checks = ['not-too-tight', 'not-too-loose', 'retry-after', 'recovery', 'exempt', 'in-batch']
    expect(idsOf('passed')).toEqual(expect.arrayContaining(checks.map((check) => `limits.${check}:heavy`)))
  })

  test('240 messages a window with batches of 50', async ({ expect }) => {
    const contract = {
      http: { ...notesContract().http, maxBatch: 50 },
      limits: { messages: sliding({ max: 240, window: '4s' }) },
    }
    const { troubles, idsOf } = await runOnNotes({ contract, args: ['--only', 'limits.not-,batch.'] })
    expect(troubles).toEqual([])
    expect(idsOf('passed')).toEqual(
      expect.arrayContaining(['batch.size', 'batch.counting', 'limits.not-too-tight:messages']),
    )
  })
})

// Alone, since the boundary of a window of one second cannot be found beside a dozen other runs.
test('a sound server passes twice in a row on the official SDK, with fixed windows and its own wording', async ({
  expect,
}) => {
  const { target, tasks, close } = await startSdkServer()
  const run = (...args) => runKit({ target, files: { 'todo.yaml': sdkContract }, args: ['--strict', ...args] })
  const [first, second] = [await run(), await run('--only', 'tools.,isolation.,scopes.')]
  await close()
  expect([...first.troubles, ...second.troubles]).toMatchObject([{ id: 'door.origin', status: 'warning' }])
  expect([first.exitCode, second.exitCode], first.out + second.out).toEqual([0, 0])
  expect(first.idsOf('passed')).toEqual(
    expect.arrayContaining(['isolation.foreign-id:drop_task/id', 'limits.not-too-loose:edits', 'batch.counting']),
  )
  expect(first.idsOf('passed')).toContain('isolation.session')
  expect(tasks.size).toBe(0)
})
