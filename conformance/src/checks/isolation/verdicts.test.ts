import { describe, test, vi } from 'vitest'
import { limit, withDrafts } from '../../test-support/notes-contract.js'
import { runOnNotes } from '../../test-support/notes-run.js'

vi.setConfig({ maxConcurrency: 10 })

const strictly = (prefixes) => ['--strict', '--only', prefixes]
const withKeys =
  (change) =>
  ({ keys }) => ({ keys: { ...keys, ...change(keys) }, allow: { writes: true, spend: 400 } })
const unnamed = withKeys(({ primary, other, scoped }) => ({
  // Bob's key comes second, so that calls which were spread over the keys would soon reach it.
  primary: [0, 2, 1].map((index) => primary[index].token),
  other: other.token,
  scoped: scoped.map(({ user: _, ...key }) => key),
}))
const limits = { pace: limit({ max: 5000 }) }
const noteOf = ({ checks }, id) => checks.find((check) => check.id === id).note

describe.concurrent('a target that names no users', () => {
  test('is still complete for a contract without resources of a user', async ({ expect }) => {
    const args = strictly('isolation.,credits.replay')
    const { troubles, exitCode } = await runOnNotes({ contract: { limits }, target: unnamed, args })
    expect([troubles, exitCode]).toEqual([[], 0])
  })

  test("raises no false alarm about a user's resource, and is told what to add", async ({ expect }) => {
    const args = strictly('isolation.,tools.examples,scopes.,credits.')
    const { troubles, exitCode, report } = await runOnNotes({
      contract: { ...withDrafts(), limits },
      target: unnamed,
      args,
    })
    expect([troubles, exitCode, report.warnings]).toEqual([[], 3, []])
    for (const id of ['user-id:get_draft/draftId', 'user-markers', 'user-replay']) {
      expect(noteOf(report, `isolation.${id}`)).toMatch(/two users in keys.primary/)
    }
    expect(noteOf(report, 'isolation.foreign-id:get_draft/draftId')).toMatch(/keys.other with the same user/)
  })
})

describe.concurrent("a user's resource", () => {
  test('is not said to be safe from a namesake that the target lacks', async ({ expect }) => {
    const target = withKeys(({ other }) => ({ other: { ...other, user: 'gil' } }))
    const args = strictly('isolation.foreign-id:get_,isolation.markers:list_drafts')
    const { report, idsOf, exitCode } = await runOnNotes({ contract: withDrafts(), target, args })
    expect(idsOf('skipped')).toEqual(['isolation.foreign-id:get_draft/draftId', 'isolation.markers:list_drafts'])
    expect(noteOf(report, 'isolation.markers:list_drafts')).toMatch(/keys.other with user: ann/)
    expect(exitCode).toBe(3)
  })

  test("is made by a scoped key's own user, where that is not the first", async ({ expect }) => {
    const target = withKeys(({ primary }) => ({ primary: primary.toReversed() }))
    const contract = { ...withDrafts(), missingScope: 'tool-error' }
    const run = (fault) => runOnNotes({ contract, target, fault, args: strictly('scopes.refused,scopes.granted') })
    const sound = await run()
    expect([sound.troubles, sound.idsOf('skipped'), sound.report.warnings]).toEqual([[], [], []])
    expect((await run('ignores-draft-scope')).idsOf('failed')).toEqual(['scopes.refused:discard_draft'])
  })

  test("is made for each user whose keys share an account's limit", async ({ expect }) => {
    const budget = limit({ counts: 'calls', tools: ['get_draft'], per: 'account', max: 40, window: '2s' })
    const contract = { ...withDrafts(), limits: { budget, each: { ...budget, per: 'user', max: 24 } } }
    const { troubles, idsOf } = await runOnNotes({ contract, args: ['--only', 'limits.not-,limits.independent'] })
    expect(troubles).toEqual([])
    expect(idsOf('passed')).toEqual(expect.arrayContaining(['limits.not-too-tight:budget', 'limits.independent:each']))
  })
})

test('a replay that an account shares leaves nothing behind, and fails no run', async ({ expect }) => {
  const args = strictly('isolation.user-replay')
  const { exitCode, report } = await runOnNotes({ fault: 'replays-across-users', args })
  expect([exitCode, report.warnings]).toEqual([0, []])
})

test('a shared resource may have names that are unique over all accounts, and be referred to', async ({ expect }) => {
  const contract = withDrafts()
  contract.resources.draft.visibility = 'members'
  contract.resources.note.visibility = 'members'
  for (const fault of ['titles-are-global', 'attaches-to-any-note']) {
    const args = ['--only', 'isolation.unique-names,isolation.undeclared-id:create_note/requestId,door.health']
    expect((await runOnNotes({ contract, fault, args })).troubles).toEqual([])
  }
})

test('a name that is unique within its account passes, and a lost one is missed in a list too', async ({ expect }) => {
  const { resources, tools } = withDrafts()
  const { get_draft: _, ...others } = tools
  const contract = { resources: { ...resources, draft: { ...resources.draft, read: undefined } }, tools: others }
  const run = (fault) => runOnNotes({ contract, fault, args: ['--only', 'isolation.unique-names'] })
  expect((await run('wants-unique-text')).idsOf('passed')).toHaveLength(2)
  expect((await run('drops-taken-title')).idsOf('failed')).toEqual(['isolation.unique-names:draft'])
})

test('an undeclared id is tried in a tool that wants a new name each time', async ({ expect }) => {
  const contract = withDrafts()
  contract.tools.create_note.input.properties.slug = { type: 'string', pattern: '^[a-z]{1,12}$' }
  contract.tools.create_note.example.slug = 'shopping'
  const run = (fault) => runOnNotes({ contract, fault, args: ['--only', 'isolation.undeclared-id:create_note'] })
  expect((await run()).idsOf('passed')).toEqual(['isolation.undeclared-id:create_note/parentNoteId'])
  expect((await run('attaches-to-any-note')).idsOf('failed')).toHaveLength(1)
})

test.for(['remembers-request-ids', 'refuses-used-request-ids'])(
  'an input that only looks like an id is no leak, on a server that %s',
  async (fault, { expect }) => {
    const contract = withDrafts()
    contract.tools.create_note.input.properties.requestId = { type: 'string' }
    const args = ['--only', 'isolation.undeclared-id:create_note/requestId,door.health']
    expect((await runOnNotes({ contract, fault, args })).troubles).toEqual([])
  },
)

test('a zone that the examples set is seen, though they run before the check', async ({ expect }) => {
  const args = ['--only', 'tools.examples,isolation.settings']
  const { idsOf } = await runOnNotes({ contract: withDrafts(), fault: 'sets-fixed-zone', args })
  expect(idsOf('failed')).toEqual(['isolation.settings'])
})
