import { expect, onTestFinished, test, vi } from 'vitest'
import { createWatchLog } from './watch-log.js'

function printed(write) {
  const log = vi.spyOn(console, 'log').mockImplementation(() => {})
  onTestFinished(() => log.mockRestore())
  write(createWatchLog('info'))
  return log.mock.calls.flat()
}

test('a request is one short line', () => {
  const lines = printed((log) => {
    log.info({ requestId: 'r', status: 200, ms: 6.2, calls: [{ tool: 'geocode', outcome: 'ok' }] }, 'request')
    log.info({ requestId: 'r', status: 403, ms: 1, code: 'insufficient_scope', calls: [] }, 'request')
  })
  expect(lines).toEqual(['200  geocode: ok  6 ms', '403  insufficient_scope  1 ms'])
})

test("a failure shows its message, its cause and only the service's frames", () => {
  const stack = ['at commit (/app/src/services/geo/index.ts:5:9)', 'at run (/app/node_modules/lintel/dist/a.js:1:1)']
  const error = { type: 'TypeError', message: 'fetch failed', stack, cause: { message: 'refused' } }
  const [text] = printed((log) => log.error({ requestId: 'r', tool: 'geocode', error }, 'failed'))
  expect(text.split('\n')).toEqual([
    'geocode failed (request r)',
    '  TypeError: fetch failed',
    `    ${stack[0]}`,
    '  Caused by',
    '  refused',
  ])
})

test('any other entry keeps all of its fields', () => {
  const [text] = printed((log) => log.warn({ swept: 3 }, 'housekeeping'))
  expect(JSON.parse(text)).toMatchObject({ swept: 3, msg: 'housekeeping' })
})

test('a warning that is only a sentence is printed as one', () => {
  expect(printed((log) => log.warn('Mend the index.'))).toEqual(['Warning: Mend the index.'])
})
