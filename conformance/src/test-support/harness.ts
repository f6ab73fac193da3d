import { setMaxListeners } from 'node:events'
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { stringify } from 'yaml'
import { cli } from '../cli.js'

export async function listen(handler) {
  const server = createServer(handler)
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections())
  return { origin: `http://127.0.0.1:${server.address().port}`, close }
}

/** Writes the files, objects as YAML, into a folder that lasts as long as the work. */
export async function inFolder(files, work) {
  const folder = mkdtempSync(join(tmpdir(), 'lintel-kit-'))
  const path = (name) => join(folder, name)
  for (const [name, content] of Object.entries(files)) {
    const ready = typeof content === 'string' || Buffer.isBuffer(content)
    writeFileSync(path(name), ready ? content : stringify(content, { aliasDuplicateObjects: false }))
  }
  try {
    return await work(path)
  } finally {
    rmSync(folder, { recursive: true })
  }
}

export async function kit(argv, { env = {}, signal = new AbortController().signal } = {}) {
  const [out, err] = [[], []]
  setMaxListeners(0, signal)
  const exitCode = await cli(argv, {
    out: (text) => out.push(text),
    err: (text) => err.push(text),
    env,
    signal,
    program: ['lintel-conformance'],
  })
  return { exitCode, out: out.join('\n'), err: err.join('\n') }
}

/** Runs the kit as a user would, on a URL or a target, and reads its reports. Without a contract, the kit fetches one. */
export function runKit({ url, target = {}, contract, command = 'run', args = [], files = {}, ...options }) {
  const written = contract
    ? { 'target.yaml': { ...target, contract: 'c.yaml' }, 'c.yaml': contract }
    : { 'target.yaml': target }
  return inFolder({ ...written, ...files }, async (path) => {
    const reports = ['json', 'junit', 'html'].flatMap((format) => [`--${format}`, path(format)])
    const seed = command === 'run' ? ['--seed', '7'] : []
    const given = args.map((arg) => (arg in files ? path(arg) : arg))
    const outcome = await kit([command, url ?? path('target.yaml'), ...reports, ...seed, ...given], options)
    const read = (name) => (existsSync(path(name)) ? readFileSync(path(name), 'utf8') : undefined)
    const report = JSON.parse(read('json') ?? '{"checks":[]}')
    const having = (status) => report.checks.filter((check) => check.status === status)
    const idsOf = (status) => having(status).map(({ id }) => id)
    const troubles = [...having('failed'), ...having('warning')]
    return { ...outcome, report, troubles, idsOf, junit: read('junit'), html: read('html') }
  })
}
