import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import ts from 'typescript'
import { describe, expect, test } from 'vitest'
import { LANGUAGE } from '../compiler/language.js'
import { METER_KEYS } from '../compiler/limits/meters.js'
import { COUNTED, HOLDERS, PERIODS } from './limits.js'

test("the spec's schema allows the members of the unions, and no others", () => {
  const { counts, per, period, ...others } = LANGUAGE.$defs.limit.properties
  expect([counts.enum, per.enum, period.enum]).toEqual([COUNTED, HOLDERS, PERIODS])
  // A key that the schema gains is either a meter's, or must be named here as having no part in choosing one.
  const besideTheMeter = [
    'max',
    'kind',
    'tools',
    'except',
    'refusal',
    'enforce',
    'upgradeUrl',
    'remember',
    'retryAfter',
  ]
  expect(Object.keys({ ...others, period }).sort()).toEqual([...METER_KEYS, ...besideTheMeter].sort())
})

describe('a new member is a type error wherever it must be handled', () => {
  const pathOf = (file) => join(import.meta.dirname, '..', file)
  const UNIONS = 'definition/limits.ts'
  // The compiler's tables have a row for each member: its words, its checks, and its part in the pages and in diff.
  const ADDITIONS = [
    {
      union: 'what is counted',
      edit: ['const COUNTED = [', "const COUNTED = ['novel', "],
      errors: {
        [UNIONS]: 1,
        'compiler/check/limits/counted.ts': 1,
        'compiler/diff/tightening.ts': 1,
        'compiler/emit/page-counts.ts': 1,
        'compiler/limits/counts.ts': 1,
        'runtime/limits/budgets.ts': 1,
        'server/fixtures/needs.ts': 1,
      },
    },
    {
      union: 'how it is counted',
      edit: ['type Meter =', "type Meter = { kind: 'novel' }"],
      errors: {
        [UNIONS]: 1,
        'compiler/diff/pace.ts': 1,
        'compiler/emit/page-counts.ts': 1,
        'compiler/limits/meters.ts': 1,
        'runtime/limits/buckets.ts': 1,
      },
    },
    {
      union: 'per',
      edit: ['const HOLDERS = [', "const HOLDERS = ['novel', "],
      errors: { 'compiler/limits/holders.ts': 1, 'runtime/limits/buckets.ts': 1, 'server/fixtures/needs.ts': 1 },
    },
    {
      union: 'period',
      edit: ['const PERIODS = [', "const PERIODS = ['novel', "],
      errors: { [UNIONS]: 1, 'compiler/emit/page-counts.ts': 1, 'runtime/limits/buckets.ts': 1 },
    },
  ]
  const files = [...new Set(ADDITIONS.flatMap(({ errors }) => Object.keys(errors)))]
  const { options } = ts.parseJsonConfigFileContent(
    { ...JSON.parse(readFileSync(pathOf('../tsconfig.json'), 'utf8')), include: [] },
    ts.sys,
    pathOf('..'),
  )
  const host = ts.createCompilerHost(options)
  const parsed = new Map()

  /** How many type errors each file has, once the unions' file is edited in memory. */
  function errorsAfter([before, after]) {
    const getSourceFile = (path, version) => {
      if (join(path) === pathOf(UNIONS)) {
        return ts.createSourceFile(path, readFileSync(path, 'utf8').replace(before, after), version)
      }
      if (!parsed.has(path)) parsed.set(path, host.getSourceFile(path, version))
      return parsed.get(path)
    }
    const program = ts.createProgram(files.map(pathOf), options, { ...host, getSourceFile })
    const counts = files.map((file) => [
      file,
      program.getSemanticDiagnostics(program.getSourceFile(pathOf(file))).length,
    ])
    return Object.fromEntries(counts.filter(([, count]) => count > 0))
  }

  // Each file is free of errors in one of the cases, so none of these is there without the new member.
  test.each(ADDITIONS)('$union', ({ edit, errors }) => {
    expect(errorsAfter(edit)).toEqual(errors)
  })
})
