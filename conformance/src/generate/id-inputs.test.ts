import { expect, test } from 'vitest'
import { idInputsOf } from './id-inputs.js'

const text = { type: 'string' }
const object = (properties) => ({ type: 'object', properties })

test('finds the inputs that look like ids, present in the example or not, and names their resource', () => {
  const input = object({
    noteId: text,
    parent_note_id: { type: ['integer', 'null'] },
    sharedNoteIds: { type: 'array', items: text },
    footnoteId: text,
    note: text,
    replyTo: { ...text, format: 'uuid' },
    links: { type: 'array', items: object({ noteID: text, label: text }) },
    paid: text,
    sortId: { enum: ['new', 'old'], ...text },
    idempotencyKey: { ...text, format: 'uuid' },
  })
  const tool = { input, ids: { '/noteId': 'note' }, example: { noteId: 'any' } }
  const found = idInputsOf(tool, ['note', 'shared-note']).map(({ pointer, resource }) => [pointer, resource])
  expect(found).toEqual([
    ['/parent_note_id', 'note'],
    ['/sharedNoteIds/*', 'shared-note'],
    ['/footnoteId', undefined],
    ['/note', undefined],
    ['/replyTo', undefined],
    ['/links/*/noteID', 'note'],
  ])
})
