import { describe, test } from 'vitest'
import { withNestedIds, withUpstream } from '../test-support/behind.js'
import { withCallers } from '../test-support/callers.js'
import { notesContract } from '../test-support/notes-contract.js'
import { runOnNotes } from '../test-support/notes-run.js'

const only = (...checks) => ['--strict', '--only', checks.join(',')]

describe.concurrent('a server in front of an upstream', () => {
  test('passes what its contract says of pages, replays and ids', async ({ expect }) => {
    const checks = ['tools.pages', 'tools.listed', 'scopes.tool-list', 'tools.replay', 'isolation.free-replay']
    const args = only(...checks, 'isolation.odd-id', 'tools.upstream', 'protocol.sdk-client')
    const { troubles, idsOf, report, server } = await runOnNotes({ contract: withUpstream(), args })
    expect([troubles, idsOf('skipped')]).toEqual([[], []])
    expect(report.checks.find(({ id }) => id === 'tools.pages:2026-07-28').note).toBe('Read 4 pages.')

    const acting = server.state.requests.filter(({ params }) => /^(edit|delete)_note/.test(params?.name))
    const ids = acting.map(({ params }) => params.arguments.noteId)
    expect(ids.filter((id) => id.endsWith('?x=1'))).toHaveLength(2)
    // A faulty server would take any other to the whole collection.
    for (const id of ids) expect(id).toMatch(/[\da-f-]{36}/)
  })

  test.for(['upstream_refused', 'upstream_limited', 'not_found'])('is not failed for %s', async (code, { expect }) => {
    const args = only('tools.examples:list_notes', 'tools.valid-input:list_notes', 'tools.upstream')
    const { troubles, idsOf, exitCode } = await runOnNotes({ contract: withUpstream(), fault: `gives-${code}`, args })
    expect([troubles, idsOf('skipped'), exitCode]).toEqual([[], ['tools.examples:list_notes'], 0])
  })

  test('is not failed when the upstream refuses the example of a caller without a key', async ({ expect }) => {
    const { auth, limits } = withCallers()
    const contract = { ...withUpstream(), auth, limits }
    contract.tools.list_notes.namesCaller = false
    const args = ['--only', 'auth.anonymous-open,limits.anonymous']
    const { troubles, report } = await runOnNotes({ contract, fault: 'gives-upstream_refused', args })
    expect(troubles).toEqual([])
    expect(report.checks.find(({ id }) => id === 'auth.anonymous-open').note).toContain('list_notes')
  })

  test('is not failed when two accounts each have a note 1', async ({ expect }) => {
    const args = only('isolation.foreign-id:get_draft')
    const { idsOf } = await runOnNotes({ contract: withNestedIds(), fault: 'counts-ids-by-account', args })
    expect(idsOf('passed')).toEqual(['isolation.foreign-id:get_draft/noteId', 'isolation.foreign-id:get_draft/draftId'])
  })

  test('has a price and its replays proved, with or without a balance', async ({ expect }) => {
    const { tools, credits } = notesContract()
    tools.translate.paid = { price: 2 }
    const passed = async (credits) =>
      (
        await runOnNotes({
          contract: { tools, credits },
          args: only('credits.price', 'credits.low-balance', 'tools.replay'),
        })
      ).idsOf('passed')
    expect(await passed(credits)).toEqual(['credits.low-balance', 'credits.price:translate'])
    expect(await passed({ idempotency: true })).toEqual([
      'tools.replay:translate',
      'credits.low-balance',
      'credits.price:translate',
    ])
  })

  test('is told whose fault an unreadable reply is', async ({ expect }) => {
    const args = only('tools.examples:list_notes')
    const { out } = await runOnNotes({ contract: withUpstream(), fault: 'gives-upstream_unreadable', args })
    expect(out).toContain('upstream_unreadable: the service behind it answered')
  })
})
