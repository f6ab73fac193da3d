import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { findPostgres, startCluster } from '../../scripts/lib/postgres.js'
import { asAdministrator, createTestDatabase, POSTGRES } from '../test-support/database.js'
import { notes, notesWith } from '../test-support/notes.js'
import { startServer } from '../test-support/server.js'

const EVENTUALLY = { timeout: 15_000, interval: 100 }

async function serve(onTestFinished, { cluster, service = notes } = {}) {
  const database = await createTestDatabase('notes', { server: cluster?.url })
  const server = await startServer(service, { database })
  onTestFinished(() => server.close().then(database.remove).finally(cluster?.remove))
  const caller = await server.caller({ credits: 100 })
  const state = async () => [
    (await caller.call('create_note', { text: 'Hello' })).status,
    (await caller.call('buy_note', { price: 1, maxCredits: 1 })).status,
    (await fetch(`${server.origin}/ready`)).status,
  ]
  const run = (statement) => asAdministrator(statement, database.settings.databaseUrl)
  return { server, caller, state, run, name: new URL(database.settings.databaseUrl).pathname.slice(1) }
}

describe.skipIf(!POSTGRES || !findPostgres())('calls get 503 and the instance is not ready', () => {
  test.for([
    ['with limits', notes],
    ['with none', notesWith({ limits: [] })],
  ])('while the database is read-only, for a service %s', async ([, service], { onTestFinished }) => {
    const { state, name } = await serve(onTestFinished, { service })
    await asAdministrator(`alter database ${name} set default_transaction_read_only = on`)
    await asAdministrator(`select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = '${name}'`)
    await expect.poll(state, EVENTUALLY).toEqual([503, 503, 503])
    expect(await state()).toEqual([503, 503, 503])
    // Connections that are open keep the setting.
    await asAdministrator(`alter database ${name} reset default_transaction_read_only`)
    await expect.poll(state, EVENTUALLY).toEqual([200, 200, 200])
  })

  test('while the server is a standby', async ({ onTestFinished }) => {
    const cluster = await startCluster({ fsync: 'off' })
    const { state, run, server } = await serve(onTestFinished, { cluster })
    const [{ data_directory: data }] = await run('show data_directory')
    cluster.stop()
    writeFileSync(join(data, 'standby.signal'), '')
    cluster.start()
    await expect.poll(async () => (await state()) && server.logged.slice(-2).join(), EVENTUALLY).toContain('standby')
    expect(await state()).toEqual([503, 503, 503])
    await run('select pg_promote()')
    await expect.poll(state, EVENTUALLY).toEqual([200, 200, 200])
  })

  test('while the disk is full', async ({ onTestFinished }) => {
    const { state, run } = await serve(onTestFinished)
    await run(`
      create function full_row() returns trigger language plpgsql as $$ begin raise disk_full; end $$;
      create function full_table() returns event_trigger language plpgsql as $$ begin raise disk_full; end $$;
      create trigger full_row before insert on lintel.audit execute function full_row();
      create event trigger full_table on ddl_command_start when tag in ('CREATE TABLE AS') execute function full_table()`)
    expect(await state()).toEqual([503, 503, 503])
    await run('drop function full_row, full_table cascade')
    expect(await state()).toEqual([200, 200, 200])
  })
})
