import { readFileSync } from 'node:fs'
import { describe, expect, test, vi } from 'vitest'
import { allChecks, checksPage } from '../reports/check-list.js'
import { FAULTS } from '../test-support/faults.js'
import { runOnNotes } from '../test-support/notes-run.js'

// Most of these runs only wait for a window.
vi.setConfig({ maxConcurrency: 16 })

describe.concurrent('a server that is wrong in one way', () => {
  test.for(FAULTS)('$check catches: $name', async ({ check, status = 'failed', name: _, ...setUp }, { expect }) => {
    const { idsOf, exitCode, out, err } = await runOnNotes({ args: ['--only', check], ...setUp })
    const caughtBy = idsOf(status).map((id) => id.split(':')[0])
    expect(caughtBy, `${err}\n${out}`).toContain(check)
    expect(out).not.toContain('an answer that the kit can read')
    expect(exitCode).toBe(status === 'failed' ? 1 : 0)
  })
})

test('every check has been seen to fail', () => {
  // Beside other runs the kit could not keep their pace, so these fail in load/load.test.ts.
  const paced = ['load.served', 'load.rate', 'load.min-rate', 'load.baseline']
  // The notes server has no files, so this one fails in scenarios.test.ts.
  const ofFiles = ['scenarios.upload-size']
  const seen = new Set([...FAULTS.map(({ check }) => check), ...paced, ...ofFiles])
  expect([...seen].sort()).toEqual(
    allChecks()
      .map(({ id }) => id)
      .sort(),
  )
})

test('docs/checks.md is current', () => {
  expect(readFileSync(new URL('../../../docs/checks.md', import.meta.url), 'utf8')).toBe(`${checksPage()}\n`)
})
