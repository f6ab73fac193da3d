import { expect, test } from 'vitest'
import { internalsIn } from './internals.js'

test.for([
  ['Error: boom\n    at run (file:///srv/app/tools.mjs:41:9)', 'a stack trace'],
  ['  File "/app/tools.py", line 12, in run', 'a stack trace'],
  ['Failed query: select id, text from notes where account_id = $1', 'SQL'],
  ['duplicate key value violates unique constraint "votes_pkey"', 'a database error'],
  ["Cannot read properties of undefined (reading 'id')", 'a runtime error'],
  ['The limit resets at 2026-12-26T00:00:00Z, or at 23:59:59 local time.', undefined],
  ['Select a brand from your list, or update it to set where it shows.', undefined],
  ['That post violates our content policy.', undefined],
  ['The column Done does not exist on this board.', undefined],
  ['Cannot insert into slide (3): it is locked.', undefined],
])('%j shows %s', ([text, kind]) => {
  expect(internalsIn(JSON.stringify({ text }))).toBe(kind)
})

test('a quotation of the request shows nothing', () => {
  expect(internalsIn('No note is called SELECT 1 FROM x.', '{"title":"SELECT 1 FROM x"}')).toBeUndefined()
})
