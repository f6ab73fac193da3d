// Shows that a service's scenarios bite: behind a proxy that falsifies any one tool's results, the kit must fail.
import { setMaxListeners } from 'node:events'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { Command } from 'commander'
import { cli } from '../../conformance/src/cli.js'
import { lintel, type Place, serve } from '../lib/cli.js'
import { type Lie, liesAbout, nameOf } from './lies.js'
import { type LyingProxy, startLyingProxy } from './proxy.js'

interface Contract {
  limits?: Record<string, object>
  tools: Record<string, { kind: string }>
  scenarios: Record<string, unknown>
}

const ROOMY = 100_000
const options = new Command('npm run conformance:mutations --')
  .requiredOption('--service <name>', 'the folder under spec/')
  .option('--project <dir>', 'where spec/ is', '.')
  .option('--fields', 'falsify one field at a time, and list those that no scenario pins')
  .option('--except <lie...>', 'lies that nothing in the contract could show up, as they are listed', [])
  .parse()
  .opts<{ service: string; project: string; fields?: boolean; except: string[] }>()

const contract: Contract = JSON.parse(
  readFileSync(join(options.project, 'generated', options.service, 'contract.json'), 'utf8'),
)
const scratch = mkdtempSync(join(tmpdir(), 'lintel-mutations-'))
const targetFile = join(scratch, 'target.json')

/** In this process, as the kit runs some hundred times. */
async function play(scenario: string): Promise<{ exitCode: number; output: string }> {
  const lines: string[] = []
  const print = (line: string): void => void lines.push(line)
  const { signal } = new AbortController()
  setMaxListeners(0, signal)
  const io = { out: print, err: print, env: {}, colour: false, program: ['kit'], signal }
  const exitCode = await cli(['run', targetFile, '--strict', '--only', `scenarios.passes:${scenario}`], io)
  return { exitCode, output: lines.join('\n') }
}

/** Plays every scenario truthfully. Gives each possible lie with the scenarios that would meet it, quickest first. */
async function survey(proxy: LyingProxy): Promise<{ lie: Lie; scenarios: string[] }[]> {
  const lies = new Map<string, { lie: Lie; scenarios: Set<string> }>()
  const times = new Map<string, number>()
  for (const scenario of Object.keys(contract.scenarios)) {
    proxy.onResult = (tool, output) => {
      const undone: Lie[] = contract.tools[tool]?.kind === 'acting' ? [{ tool, kind: 'not done' }] : []
      for (const lie of [...liesAbout(tool, output, Boolean(options.fields)), ...undone]) {
        const scenarios = lies.get(nameOf(lie))?.scenarios ?? new Set()
        lies.set(nameOf(lie), { lie, scenarios: scenarios.add(scenario) })
      }
    }
    const beganAt = performance.now()
    const { exitCode, output } = await play(scenario)
    if (exitCode !== 0) throw new Error(`${scenario} does not pass on the true server.\n${output}`)
    times.set(scenario, performance.now() - beganAt)
  }
  proxy.onResult = undefined
  const byTime = (a: string, b: string): number => Number(times.get(a)) - Number(times.get(b))
  return [...lies.values()].map(({ lie, scenarios }) => ({ lie, scenarios: [...scenarios].sort(byTime) }))
}

async function isCaught(scenarios: string[]): Promise<boolean> {
  for (const scenario of scenarios) if ((await play(scenario)).exitCode === 1) return true
  return false
}

async function tellLies(proxy: LyingProxy): Promise<number> {
  const possible = (await survey(proxy)).filter(({ lie }) => !options.except.includes(nameOf(lie)))
  const unheard = Object.keys(contract.tools).filter((tool) => !possible.some(({ lie }) => lie.tool === tool))
  const missed: Lie[] = []
  for (const { lie, scenarios } of possible) {
    proxy.lie = lie
    if (!(await isCaught(scenarios))) missed.push(lie)
  }
  for (const tool of unheard) console.log(`No scenario gets a result from ${tool}.`)
  for (const lie of missed) console.log(`Missed  ${nameOf(lie)}`)
  console.log(`${options.service}: the scenarios caught ${possible.length - missed.length} of ${possible.length} lies.`)
  return unheard.length + missed.length === 0 ? 0 : 1
}

const overlay = join(scratch, 'overlay.json')
const limits = Object.keys(contract.limits ?? {}).map((name) => [name, { max: ROOMY }])
writeFileSync(overlay, JSON.stringify({ limits: Object.fromEntries(limits) }))
const place: Place = { cwd: resolve(options.project), env: { DATABASE_URL: '', LINTEL_DATA_DIR: scratch } }
const service = ['--service', options.service]
const server = await serve([...service, '--overlay', overlay], place)
const proxy = await startLyingProxy(server.url)
try {
  const fixtures = await lintel(['fixtures', ...service, '--json', '--url', server.url], place)
  if (fixtures.status !== 0) throw new Error(fixtures.stderr)
  const { hooks: _hooks, allow, ...target } = JSON.parse(fixtures.stdout)
  const links = [new URL(server.url).origin]
  writeFileSync(targetFile, JSON.stringify({ ...target, url: proxy.url, allow: { ...allow, links } }))
  process.exitCode = await tellLies(proxy)
} finally {
  proxy.close()
  await server.stop()
  rmSync(scratch, { recursive: true, force: true })
}
