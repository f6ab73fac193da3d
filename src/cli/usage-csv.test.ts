import { expect, test } from 'vitest'
import { table } from './output.js'
import { usageCsv } from './usage-csv.js'

const row = { account: 'a', tool: 'echo', day: '2030-01-31', calls: 2, credits: 5, accountId: 'id', externalId: null }
const REST = ',echo,2030-01-31,2,5,id,\r\n'

test('only the first page has the byte order mark and the header, even with no rows', () => {
  const header = '\ufeffaccount,tool,day,calls,credits,accountId,externalId\r\n'
  expect([usageCsv([], true), usageCsv([row], true), usageCsv([row], false)]).toEqual([
    header,
    `${header}a${REST}`,
    `a${REST}`,
  ])
})

test.each([
  ...['=1+1', '+a', '-a', '@a', ' =a', '＝a', "'a"],
  ...['007', '1e5', '2026-01-01', '1/2', '50%', '$5', '(5)', '3:30 PM', 'MARCH1', '1 October', 'TRUE', '#N/A'],
])('%s is marked as text', (account) => {
  expect(usageCsv([{ ...row, account }], false)).toBe(`'${account}${REST}`)
})

test.each([
  ...['Zoë 株式会社', '3M', 'May', 'a=1', 'team-7', '#general team'].map((name) => [name, name]),
  ['a, "b"', '"a, ""b"""'],
  ['a;=1', '"a;=1"'],
  ['a\nb', '"a\nb"'],
  ['\ta', `"'\ta"`],
  ['\ra', `"'\ra"`],
  ['a\x1b[2J', 'a\\u001b[2J'],
])('%j is written as %j', (account, cell) => {
  expect(usageCsv([{ ...row, account }], false)).toBe(cell + REST)
})

test('an external id stays as it is, unless it is a formula or would lose digits', () => {
  const lastCell = (externalId) =>
    usageCsv([{ ...row, externalId }], false)
      .trim()
      .split(',')
      .at(-1)
  expect(['42', '=A1'].map(lastCell)).toEqual(['42', "'=A1"])
  for (const id of ['007', '1234567890123456', '12e3']) expect(lastCell(id)).toBe(`'${id}`)
})

test('a table passes no control character on to the terminal', () => {
  expect(table([{ name: 'a\x1b[2J\n\x9b\u202e' }], '')).toBe('NAME\na\\u001b[2J\\u000a\\u009b\\u202e')
})
