// The story of docs/ci.md, on loopback: a project's own workflow proves a branch on staging, with a URL and one secret.
// Staging runs `lintel serve` before the deploy, and the file that `lintel build` wrote after it.
import assert from 'node:assert/strict'
import { randomBytes } from 'node:crypto'
import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import postgres from 'postgres'
import { parse } from 'yaml'
import { freePort } from '../lib/ports.js'
import { startCluster } from '../lib/postgres.js'
import { assertOneRelease, deployBuilt } from './built.js'
import type { Shell } from './shell.js'

export type OpenShell = (folder: string, env: NodeJS.ProcessEnv) => Shell

interface Job {
  shell: Shell
  read(file: string): string
}

const SERVICE = 'notes'
const OVERLAY = `--overlay overlays/${SERVICE}-staging.yaml`
const WAITING = /waiting up to/i

export function checkOut(project: string, folder: string): string {
  cpSync(project, folder, { recursive: true, filter: (path) => !['node_modules', '.lintel'].includes(basename(path)) })
  symlinkSync(join(project, 'node_modules'), join(folder, 'node_modules'))
  return folder
}

function edit(file: string, from: string, to: string): void {
  const text = readFileSync(file, 'utf8')
  assert.ok(text.includes(from), `${file} no longer has ${from}`)
  writeFileSync(file, text.replace(from, to))
}

function stagingCommandOf(project: string): string {
  const { jobs } = parse(readFileSync(join(project, `.github/workflows/${SERVICE}.yml`), 'utf8'))
  return jobs.staging.steps.find((step: { env?: object }) => step.env).run
}

/** Every row of the tables that hold accounts' things. Counters of limits come and go by themselves. */
async function contentsOf(databaseUrl: string): Promise<object> {
  const sql = postgres(databaseUrl)
  const tables = ['lintel.accounts', 'lintel.keys', 'lintel.ledger', 'lintel.fixture_sets', 'notes']
  const rows = await Promise.all(tables.map((table) => sql.unsafe(`select row::text from ${table} row order by 1`)))
  await sql.end()
  return Object.fromEntries(tables.map((table, index) => [table, rows[index]?.map(({ row }) => row)]))
}

async function assertTokenIsNoKey(url: string, token: string, accountId: string): Promise<void> {
  const headers = { authorization: `Bearer ${token}`, accept: '*/*', 'content-type': 'application/json' }
  const statusOf = async (method: string, path: string, body?: string): Promise<number> =>
    (await fetch(new URL(path, url), { method, headers, body })).status
  assert.equal(await statusOf('POST', '/mcp', '{"jsonrpc":"2.0","id":1,"method":"ping"}'), 401)
  assert.equal(await statusOf('POST', `/fixtures/${accountId}/revoke`), 404)
  assert.equal(await statusOf('DELETE', `/fixtures/${accountId}`), 404)
}

/** Before the deploy, the job must fail, say why first, and point at the contract's line. */
async function assertOlderVersionFails({ shell, read }: Job, command: string): Promise<void> {
  const printed = await shell.run(`(${command.replace(/--wait \S+/, '--only tools.same-schemas')}) || echo "exit $?"`)
  assert.match(printed, /^The server .* publishes another version of the contract.*limit\.maximum/)
  assert.match(printed, new RegExp(`^::error .*file=generated/${SERVICE}/contract\\.json,line=\\d+`, 'm'))
  assert.match(printed, /^exit 1$/m)
  assert.match(read('summary.md'), /tools\.same-schemas/)
}

function assertFullPass({ shell, read }: Job, token: string): void {
  const { verdict, contract, coverage, checks, warnings } = JSON.parse(read('reports/conformance.json'))
  assert.deepEqual([verdict, contract.version, warnings], ['Passed', '0.2.0', []], shell.output)
  for (const [area, { verdict }] of Object.entries<{ verdict: string }>(coverage)) assert.equal(verdict, 'proved', area)
  const wanting = checks.filter(({ needs }: { needs?: string }) => ['key', 'allow', 'hook'].includes(needs ?? ''))
  assert.deepEqual(
    wanting.map(({ id }: { id: string }) => id),
    ['door.outage'],
  )
  assert.match(read('summary.md'), /Passed/)
  assert.match(read('reports/conformance.xml'), /failures="0"/)
  const everything = [shell.output, ...['json', 'xml', 'html'].map((type) => read(`reports/conformance.${type}`))]
  assert.ok(!everything.some((text) => text.includes(token)), 'the token was printed')
}

/** `main` is a new project with both packages installed. Only staging's shell knows of the database. */
export async function playStaging(main: string, scratch: string, open: OpenShell): Promise<void> {
  const [cluster, port] = [await startCluster(), await freePort()]
  const [url, token] = [`http://127.0.0.1:${port}/mcp`, randomBytes(32).toString('hex')]
  const branch = checkOut(main, join(scratch, 'branch'))
  const settings = { DATABASE_URL: cluster.url, PORT: String(port), LINTEL_LOG_LEVEL: 'error' }
  const staging = open(main, { ...settings, LINTEL_FIXTURES_TOKEN: token })
  const jobIn = (name: string): Job => {
    const folder = checkOut(branch, join(scratch, name))
    const actions = {
      GITHUB_ACTIONS: 'true',
      GITHUB_WORKSPACE: folder,
      GITHUB_STEP_SUMMARY: join(folder, 'summary.md'),
    }
    const shell = open(folder, { ...actions, STAGING_URL: url, LINTEL_FIXTURES_TOKEN: token })
    return { shell, read: (file) => readFileSync(join(folder, file), 'utf8') }
  }
  try {
    edit(join(branch, `spec/${SERVICE}/server.yaml`), 'version: 0.1.0', 'version: 0.2.0')
    edit(join(branch, `spec/${SERVICE}/tools.yaml`), 'maximum: 100', 'maximum: 200')
    await staging.run(`(cd ${branch} && node_modules/.bin/lintel generate)`)
    const deployed = join(scratch, 'deployed')
    const { entrypoint, healthCheck } = await deployBuilt(staging, branch, OVERLAY, deployed)
    const migrated = await staging.run(`(cd ${deployed} && ${entrypoint} migrate)`)
    assert.match(migrated, /^applied lintel\/0001.*^applied service\/0001_notes/ms)
    await staging.run(`node_modules/.bin/lintel serve ${OVERLAY} --json & server=$!`)
    await staging.waitFor(/\{"service"/)
    const customer = JSON.parse(await staging.run('node_modules/.bin/lintel accounts create acme --credits 5 --json'))
    await staging.run(`(cd ${deployed} && ${entrypoint} keys create --account acme)`)
    const before = await contentsOf(cluster.url)

    const command = stagingCommandOf(branch)
    const jobs = ['first-job', 'second-job'].map(jobIn)
    const finished = Promise.allSettled(jobs.map(({ shell }) => shell.run(`(${command})`)))
    await assertOlderVersionFails(jobIn('early-job'), command)
    for (const { shell } of jobs) await shell.waitFor(WAITING)
    await staging.run(`kill $server; wait $server; cd ${deployed}; ${entrypoint} --json & server=$!`)
    for (const outcome of await finished) if (outcome.status === 'rejected') throw outcome.reason
    for (const job of jobs) assertFullPass(job, token)

    await assertTokenIsNoKey(url, token, customer.id)
    assert.deepEqual(await contentsOf(cluster.url), before, 'the jobs left something behind, or changed a customer')
    await assertOneRelease(cluster.url)
    await staging.run(`${healthCheck}; kill $server; wait $server; if ${healthCheck}; then false; fi`)
  } finally {
    await staging.close()
    cluster.remove()
  }
}
