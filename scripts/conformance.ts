// Starts a service on a throwaway database, and runs the kit against it with a fixtures token and --strict.
import { randomBytes } from 'node:crypto'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { Command, Option } from 'commander'
import { kit, type Place, type Serving, serve } from './lib/cli.js'
import { startCluster } from './lib/postgres.js'
import { withShortWindows } from './lib/short-windows.js'

interface Options {
  service: string
  project: string
  overlay?: string
  window?: string
  postgres?: boolean
  load?: boolean
  host?: string
  writes?: string
}

/** None of these may be skipped. The other checks of `auth` are for a spec that has a key header or anonymous callers. */
const REQUIRED = [
  'door.',
  'auth.challenge',
  'auth.dead-keys',
  'auth.live-keys',
  'auth.no-key',
  'auth.oauth-metadata',
  'auth.revocation',
  'auth.scheme-case',
  'auth.unknown-key',
]

const program = new Command('npm run conformance --')
  .requiredOption('--service <name>', 'the folder under spec/')
  .option('--project <dir>', 'where spec/ is', '.')
  .option('--overlay <file>', "merged over the spec's limits and http")
  .option('--window <duration>', 'shorten every window and minute to this, such as 2s')
  .option('--postgres', 'two instances on a real Postgres, with an outage hook')
  .addOption(
    new Option('--host <framework>', 'mount it in such an app, under a path').choices(['express', 'fastify', 'hono']),
  )
  .option('--writes <tools>', "the target's allow.writes, with commas between")
  .option('--load', "run the kit's load test too")
  .argument('[kit options...]', 'passed to the kit')
  .allowUnknownOption()
  .parse()
const options = program.opts<Options>()

const scratch = mkdtempSync(join(tmpdir(), 'lintel-conformance-'))

function writeScratch(name: string, value: object): string {
  writeFileSync(join(scratch, name), JSON.stringify(value))
  return join(scratch, name)
}

function overlayArguments({ project, service, overlay, window }: Options): string[] {
  if (overlay) return ['--overlay', resolve(overlay)]
  if (!window) return []
  const contract = JSON.parse(readFileSync(join(project, 'generated', service, 'contract.json'), 'utf8'))
  return ['--overlay', writeScratch('overlay.yaml', { limits: withShortWindows(contract.limits ?? {}, window) })]
}

// The children get an interrupt too, and this process stays to clean up.
process.on('SIGINT', () => {})
const cluster = options.postgres ? await startCluster() : undefined
const token = { LINTEL_FIXTURES_TOKEN: randomBytes(32).toString('hex') }
const place: Place = {
  cwd: resolve(options.project),
  env: { DATABASE_URL: cluster?.url ?? '', LINTEL_DATA_DIR: scratch, ...token },
}
const servers: Serving[] = []
try {
  const serveArguments = ['--service', options.service, ...overlayArguments(options)]
  servers.push(await serve(serveArguments, place, options.host))
  if (cluster) {
    const env = { ...place.env, LINTEL_PUBLIC_URL: servers[0]?.url }
    servers.push(await serve(serveArguments, { ...place, env }, options.host))
  }

  const hooks = cluster && { outage: { start: cluster.commands.stop, stop: cluster.commands.start } }
  const allow = options.writes && { writes: options.writes.split(',') }
  const targetFile = writeScratch('target.yaml', { url: servers.map(({ url }) => url), hooks, allow })

  const required = cluster && program.args.length === 0 ? ['--require', REQUIRED.join(',')] : []
  process.exitCode = await kit(['run', targetFile, '--strict', ...required, ...program.args], { env: token })
  if (options.load && process.exitCode === 0)
    process.exitCode = await kit(['load', targetFile, '--strict', '--duration', '6s'], { env: token })
} finally {
  await Promise.all(servers.map((server) => server.stop()))
  cluster?.remove()
  rmSync(scratch, { recursive: true, force: true })
}
