import { randomUUID } from 'node:crypto'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import postgres from 'postgres'
import { copyBlankDatabase, copyFolder } from '../store/embedded/directory.js'

/** A superuser's URL. With it, every test that needs a database gets one of its own on that server. */
export const POSTGRES = process.env.TEST_DATABASE_URL

const BLANK = fileURLToPath(new URL('../../.lintel/.blank', import.meta.url))

export async function asAdministrator(statement, url = POSTGRES) {
  const sql = postgres(url, { max: 1, onnotice: () => {} })
  return sql.unsafe(statement).finally(() => sql.end())
}

/** A database for a service, empty or a copy of an embedded `template`: `settings` for the library, `env` for the CLI. */
export async function createTestDatabase(folder, { server = POSTGRES, template } = {}) {
  const dataDir = await mkdtemp(join(tmpdir(), 'lintel-test-'))
  const name = `test_${randomUUID().replaceAll('-', '')}`
  if (server) await asAdministrator(`create database ${name}`, server)
  else if (template) copyFolder(template, join(dataDir, folder, 'data'))
  else await copyBlankDatabase(BLANK, join(dataDir, folder))
  const databaseUrl = server ? new URL(name, server).href : null
  return {
    settings: { databaseUrl, dataDir },
    env: { DATABASE_URL: databaseUrl ?? '', LINTEL_DATA_DIR: dataDir },
    async remove() {
      if (server) await asAdministrator(`drop database ${name} with (force)`, server)
      await rm(dataDir, { recursive: true, force: true })
    },
  }
}
