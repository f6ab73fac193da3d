import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { afterAll, beforeAll } from 'vitest'
import { createMigratedDatabase } from './migrated.js'
import { startServer } from './server.js'
import tables from './tables-project/src/services/tables/index.js'

/** An owned table with the usual columns, and these. */
export const owned = (name, columns = 'text text') => `
  create table ${name} (id uuid primary key default gen_random_uuid(), account_id uuid not null, ${columns});
  select lintel.own('${name}');`

/** Each tool takes statements as texts or as [text, ...values], and gives the last one's rows or the refusal's code. */
function withTools(caller) {
  async function answer(tool, statements, extra) {
    return caller.call(tool, { statements: statements.map((statement) => [statement].flat()), ...extra })
  }
  const outcome = ({ code, output }) => code ?? JSON.parse(output.json)
  return {
    ...caller,
    answer,
    read: (...statements) => answer('read', statements).then(outcome),
    write: (...statements) => answer('write', statements).then(outcome),
    buy: (idempotencyKey, ...statements) => answer('buy', statements, { maxCredits: 1, idempotencyKey }).then(outcome),
  }
}

/**
 * One server for the tests of a file or block, to which they add migrations. With `oneConnection`, every call follows
 * the last on the same connection. `through` may put a pooler before the database.
 */
export function useTables({ oneConnection = false, through = (url) => url, settings } = {}) {
  const server = {}
  let database = null
  let count = 0

  beforeAll(async () => {
    database = await createMigratedDatabase(tables)
    const { databaseUrl: direct, dataDir } = database.settings
    const databaseUrl = direct && `${await through(direct)}${oneConnection ? '?max=1' : ''}`
    const started = await startServer(tables, { database, settings: { ...settings, databaseUrl } })

    Object.assign(server, started, {
      /** Reloads the service with these files, or one more migration, and these parts of its definition. */
      async migrate(files, definition = {}) {
        const root = join(dataDir, `version-${++count}`)
        const folder = join(root, 'src/services/tables/migrations')
        mkdirSync(folder, { recursive: true })
        const named = typeof files === 'string' ? { [`${count}_step_${count}.sql`]: files } : files
        for (const [name, text] of Object.entries(named)) writeFileSync(join(folder, name), text)
        await started.reload({
          ...tables,
          definition: { ...tables.definition, ...definition },
          generatedUrl: pathToFileURL(join(root, 'generated/tables/service.ts')).href,
        })
      },
      /** The warnings that the server gives as it starts with this migration. */
      async warningsAfter(files, definition) {
        const before = started.logged.length
        await server.migrate(files, definition)
        const entries = started.logged.slice(before).map((line) => JSON.parse(line))
        return entries.filter(({ level }) => level === 40).map(({ msg }) => msg)
      },
      /** A new account, and a key of it for each of these users. */
      async account(...users) {
        const first = await started.caller({ credits: 100, user: users[0] })
        const others = await Promise.all(users.slice(1).map((user) => started.key(first.account, { user })))
        return [first, ...others].map((caller) => withTools({ ...caller, accountId: first.accountId }))
      },
    })
  })
  afterAll(async () => {
    await server.close?.()
    await database?.remove()
  })
  return server
}

/** The parts of a definition that declare a resource on this table, whose id the tool `read` takes. */
export function withResource(name, table, visibility = 'owner') {
  const { tools } = tables.definition
  return {
    resources: { [name]: { table, visibility } },
    tools: { ...tools, read: { ...tools.read, ids: [{ pointer: '/id', resource: name }] } },
  }
}
