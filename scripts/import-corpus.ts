// Imports each OpenAPI file of a folder, generates and serves it with no edit, and lists its tools with the official client.
// It fails if fewer than 95% of the operations are listed. No tool is called, so no API is.
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, statSync, symlinkSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { Command } from 'commander'
import { generate } from '../src/compiler/generate.js'
import { importOpenApi } from '../src/compiler/import/openapi/import.js'
import { ROOT, serve } from './lib/cli.js'

const LEAST_SHARE = 0.95
const HEADERS = { 'X-Account': '{account.id}' }

interface Count {
  operations: number
  listed: number
}

// The files take turns in one project, since making a database takes longer than all the rest.
const root = realpathSync(mkdtempSync(join(tmpdir(), 'lintel-corpus-')))
process.once('exit', () => rmSync(root, { recursive: true, force: true }))
mkdirSync(join(root, 'node_modules'))
symlinkSync(ROOT, join(root, 'node_modules/lintel'), 'junction')
let key: string | undefined

async function listedNames(): Promise<Set<string>> {
  const server = await serve([], { cwd: root, env: { UPSTREAM_URL: 'https://api.invalid', DATABASE_URL: '' } })
  key ??= server.demoKey
  const client = new Client({ name: 'import-corpus', version: '1' })
  try {
    const requestInit = { headers: { authorization: `Bearer ${key}` } }
    await client.connect(new StreamableHTTPClientTransport(new URL(server.url), { requestInit }))
    const names = new Set<string>()
    let cursor: string | undefined
    do {
      const page = await client.listTools({ cursor })
      for (const { name } of page.tools) names.add(name)
      cursor = page.nextCursor
    } while (cursor !== undefined)
    return names
  } finally {
    await client.close()
    await server.stop()
  }
}

async function measure(file: string): Promise<Count | undefined> {
  for (const folder of ['spec', 'generated']) rmSync(join(root, folder), { recursive: true, force: true })
  let count: Count | undefined
  try {
    const { tools, skipped } = await importOpenApi(file, { root, service: 'api', headers: HEADERS })
    count = { operations: tools.length + skipped.length, listed: 0 }
    let warnings = 0
    await generate(root, 'api', { warn: () => warnings++ })
    const names = await listedNames()
    count.listed = tools.filter(({ name }) => names.has(name)).length
    console.log(`${file}: ${count.listed} of ${count.operations} listed, ${warnings} warnings`)
    for (const reason of new Set(skipped.map((one) => one.reason))) console.log(`  ${reason}`)
  } catch (error) {
    console.log(`${file}: ${(error as Error).message.slice(0, 500)}`)
  }
  return count
}

const [folder = ''] = new Command('npm run import:corpus --')
  .argument('<folder>', 'JSON and YAML documents')
  .parse().args
const files = readdirSync(folder)
  .map((name) => resolve(folder, name))
  .filter((file) => /\.(json|ya?ml)$/.test(file) && statSync(file).isFile())
const total = { operations: 0, listed: 0, refused: 0 }
for (const file of files) {
  const count = await measure(file)
  total.operations += count?.operations ?? 0
  total.listed += count?.listed ?? 0
  if (!count) total.refused++
}
const share = total.listed / total.operations
console.log(
  `\n${total.listed} of ${total.operations} operations (${(100 * share).toFixed(1)}%) in ${files.length} files.`,
)
if (total.refused > 0)
  console.log(`Files that could not be imported, whose operations are not counted: ${total.refused}.`)
process.exitCode = share >= LEAST_SHARE && total.refused === 0 ? 0 : 1
