import { describe, test } from 'vitest'
import { withCallers } from '../test-support/callers.js'
import { runOnNotes } from '../test-support/notes-run.js'

describe.concurrent('a server that serves callers without a key', () => {
  test('passes the checks of keys and of such callers', async ({ expect }) => {
    const args = ['--strict', '--only', 'auth.,isolation.anonymous,limits.anonymous']
    const { troubles, exitCode, idsOf } = await runOnNotes({ contract: withCallers(), args })
    expect([troubles, idsOf('skipped'), exitCode]).toEqual([[], [], 0])
    expect(idsOf('passed')).toEqual(expect.arrayContaining(['auth.anonymous-closed', 'limits.anonymous:budget']))
  })

  test('is not failed for its closed tools in a run that has no key', async ({ expect }) => {
    const target = { auth: 'none', keys: undefined, hooks: undefined, plan: undefined }
    const args = ['--only', 'auth.,tools.examples']
    const { troubles, idsOf } = await runOnNotes({ contract: { ...withCallers(), limits: {} }, target, args })
    expect(troubles).toEqual([])
    expect(idsOf('passed')).toEqual(expect.arrayContaining(['auth.anonymous-closed', 'tools.examples:list_notes']))
    expect(idsOf('skipped')).toContain('tools.examples:create_note')
  })
})
