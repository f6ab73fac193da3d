import { spawnSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { ROOT } from '../../scripts/lib/cli.js'
import { RELEASED, unpackCommit } from '../../scripts/lib/commits.js'
import { createTestDatabase } from './database.js'

/** What later migrations have added to the released tables. */
const ADDED_COLUMNS = '{of_account,of_user,service_key,has_set_scopes,allowance,allowance_since,allowance_spent,caps}'

/** A copy without git's history, such as a tarball, cannot run the release. CI must. */
export const LACKS_RELEASE =
  !process.env.CI && spawnSync('git', ['cat-file', '-e', RELEASED], { cwd: ROOT }).status !== 0

const pgliteOf = (root) => JSON.parse(readFileSync(join(root, 'package.json'))).dependencies['@electric-sql/pglite']

/** Unpacks the released commit where it finds this checkout's dependencies, with a database for it to fill. */
export async function unpackRelease(serviceFolder) {
  mkdirSync(join(ROOT, '.lintel'), { recursive: true })
  const root = mkdtempSync(join(ROOT, '.lintel', '.released-'))
  const database = await createTestDatabase(serviceFolder)
  onTestFinished(async () => {
    rmSync(root, { recursive: true, force: true })
    await database.remove()
  })
  unpackCommit(RELEASED, ['package.json', 'src', 'spec', 'generated'], root)
  // With another PGlite, this would not make the folder that the release made.
  expect(pgliteOf(ROOT)).toBe(pgliteOf(root))

  const load = (path) => import(/* @vite-ignore */ join(root, path))
  const { startServer } = await load('src/test-support/server.ts')
  return { root, load, database, start: (service, options) => startServer(service, { database, ...options }) }
}

/** Every row of every table as text, by table. The revocation epoch holds no data, and never comes back. */
export async function rowsOf({ sql, runtime }) {
  await runtime.activity.flush()
  const tables = await sql`
    select format('%I.%I', schemaname, tablename) as name from pg_tables
    where schemaname in ('lintel', 'public') and tablename <> 'epoch_marks'`
  const rows = {}
  for (const { name } of tables) {
    const found = await sql.unsafe(
      `select (to_jsonb(stored) - '${ADDED_COLUMNS}'::text[])::text as row from ${name} stored order by 1`,
    )
    // Each start writes its own address there.
    rows[name] = found.map(({ row }) => row).filter((row) => !row.includes('"public-url"'))
  }
  return rows
}

/** An upgrade may add rows to these, and keeps holds and replays under other keys. The tests ask for those in calls. */
export function expectKept(before, after) {
  const growing = ['lintel.migrations', 'lintel.settings']
  const withoutKeys = (rows) => rows.map((row) => row.replace(/"idempotency_key": "[^"]*"/, '')).sort()
  for (const [table, rows] of Object.entries(before)) {
    if (growing.includes(table)) expect(after[table], table).toEqual(expect.arrayContaining(rows))
    else if (/\.(holds|replays)$/.test(table)) expect(withoutKeys(after[table]), table).toEqual(withoutKeys(rows))
    else expect(after[table], table).toEqual(rows)
  }
}

export const emptyTables = (rows, schema) =>
  Object.keys(rows).filter((table) => table.startsWith(`${schema}.`) && rows[table].length === 0)
