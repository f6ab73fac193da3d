import { expect, test } from 'vitest'
import { pathOf, valueAt } from '../json.js'
import { guessIdPlace } from './id-place.js'
import { meaningOf } from './names.js'

test.for([
  ['create_note', 'make', 'note'],
  ['notes.create', 'make', 'note'],
  ['acme_delete_calendar_event', 'remove', 'calendar_event'],
  ['getNoteById', 'read', 'note'],
  ['list-all-entries', 'list', 'entry'],
  ['addresses_list', 'list', 'address'],
])('%s is to %s a %s', ([name, deed, noun]) => {
  expect(meaningOf(name)).toEqual({ deed, noun })
})

test.for(['get_or_create_user', 'get_next_job', 'wipe_list', 'delete_all_notes', 'run'])('%s is unclear', (name) => {
  expect(meaningOf(name)).toBeUndefined()
})

function idMadeIn(answer) {
  const { at, match } = guessIdPlace(answer, typeof answer === 'string' ? answer : '', 'note', false) ?? {}
  return at ? valueAt(answer, pathOf(at)) : match && new RegExp(match).exec(answer)[1]
}

test.for([
  [{ id: 7 }, 7],
  [{ id: 'request', note_id: 'n1' }, 'n1'],
  [{ author: { id: 1 }, note: { id: 2 } }, 2],
  [{ data: { noteId: 'a' } }, 'a'],
  ['Created note n_123.', 'n_123'],
  ['Added 1 note to project #3 with ID: abc', 'abc'],
  ['Note #12 is saved in folder 4.', '12'],
  ['Saved as 5f0c2d9e-7a41-4b6c-8e13-92d4a7b0c6f8!', '5f0c2d9e-7a41-4b6c-8e13-92d4a7b0c6f8'],
  ['Done: nt_9x2', 'nt_9x2'],
])('the new id in %j is %j', ([answer, id]) => {
  expect(idMadeIn(answer)).toBe(id)
})

test.for([
  [{ notes: [{ id: 1 }, { id: 2 }] }],
  [{ owner: { id: 1 } }],
  ['Saved. You have 3 notes.'],
  ['Added to project #3.'],
  ['Moved a_1 below b_2.'],
  ['Saved for user id 7.'],
  ['Saved for user_7.'],
])("no id is taken from %j, which may be another thing's", ([answer]) => {
  expect(idMadeIn(answer)).toBeUndefined()
})
