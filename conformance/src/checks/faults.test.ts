import { readFileSync } from 'node:fs'
import { describe, expect, test, vi } from 'vitest'
import { readPackaged } from '../package-info.js'
import { allChecks, checksPage } from '../reports/check-list.js'
import { FAULTS } from '../test-support/faults.js'
import { KIND_FAULTS } from '../test-support/kind-faults.js'
import { runOnNotes } from '../test-support/notes-run.js'
import { inTimeWarp } from '../test-support/time-warp.js'

// Most of these runs only wait for a window.
vi.setConfig({ maxConcurrency: 16 })

async function expectCaught(fault, { expect }) {
  const { check, status = 'failed', run = runOnNotes, name: _, warpedFrom: __, ...setUp } = fault
  const { idsOf, exitCode, out, err } = await run({ args: ['--only', check], ...setUp })
  const caughtBy = idsOf(status).map((id) => id.split(':')[0])
  expect(caughtBy, `${err}\n${out}`).toContain(check)
  expect(out).not.toContain('an answer that the kit can read')
  expect(exitCode).toBe(status === 'failed' ? 1 : 0)
}

describe.concurrent('a server that is wrong in one way', () => {
  test.for(FAULTS.filter(({ warpedFrom }) => !warpedFrom))('$check catches: $name', expectCaught)
})

describe('a server that is wrong in one way, over minutes or hours', () => {
  test.for(FAULTS.filter(({ warpedFrom }) => warpedFrom))('$check catches: $name', (fault, context) =>
    inTimeWarp(fault.warpedFrom, () => expectCaught(fault, context)),
  )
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

describe('every kind of limit has a planted fault', () => {
  const { $defs } = readPackaged('schema/contract.schema.json')
  const choicesOf = ({ $ref, enum: choices = [] }) => ($ref ? choicesOf($defs[$ref.split('/').at(-1)]) : choices)
  const chosen = Object.entries($defs.limit.properties).flatMap(([key, schema]) =>
    choicesOf(schema).map((value) => [key, value]),
  )
  const kinds = [...chosen, ['enforce', false], ['max', 0]]

  test.for(kinds)('%s: %s', ([key, value]) => {
    const isOfKind = (limit) => limit[key] === value || Object.values(limit[key] ?? {}).includes(value)
    const faults = KIND_FAULTS[`${key}: ${value}`] ?? []
    expect(faults, 'Add one to test-support/kind-faults.ts.').not.toEqual([])
    for (const fault of faults) {
      expect(FAULTS).toContain(fault)
      expect(Object.values(fault.contract.limits).some(isOfKind), fault.name).toBe(true)
    }
    expect(faults.map(({ status = 'failed' }) => status)).toContain('failed')
  })
})

test('docs/checks.md is current', () => {
  expect(readFileSync(new URL('../../../docs/checks.md', import.meta.url), 'utf8')).toBe(`${checksPage()}\n`)
})
