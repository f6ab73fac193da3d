// Measures Lintel and its peers in one run. See docs/performance.md.
import { execFileSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { availableParallelism, cpus } from 'node:os'
import { Command, Option } from 'commander'
import { ROOT } from '../scripts/lib/cli.js'
import { CONNECTIONS, Driver } from './driver.js'
import { measureGeneration } from './generation.js'
import { namesFrom, positiveNumber } from './lib/options.js'
import { PROJECT } from './lib/seed.js'
import { tables } from './report/tables.js'
import type { Results } from './results.js'
import { ROWS } from './rows.js'
import { PROFILES, runCli, Servers } from './servers.js'
import { soak } from './soak.js'

interface Options {
  only: string[]
  seconds: number
  rounds: number
  warmUp?: number
  soak?: number
  json?: string
  profile?: boolean
  build: boolean
}

const NAMES = [...Object.keys(ROWS), 'generate']
const program = new Command('npm run bench --')
  .addOption(new Option('--only <rows>', 'a comma list').argParser(namesFrom(NAMES)).default(NAMES, NAMES.join(',')))
  .option('--seconds <n>', 'the length of a round', positiveNumber, 3)
  .option('--rounds <n>', 'how often each row is measured', (text) => Math.ceil(positiveNumber(text)), 3)
  .option('--warm-up <seconds>', "for every row, in place of each one's own", positiveNumber)
  .option('--soak <minutes>', 'then keep Lintel under mixed load, and watch its memory', positiveNumber)
  .option('--json <file>', 'write the results, for npm run bench:publish')
  .option('--profile', 'write a CPU profile of each Lintel server, which slows it')
  .option('--no-build', 'measure dist/ as it is')
  .parse()
const options = program.opts<Options>()
const { only, seconds, rounds } = options
if (process.platform !== 'linux')
  program.error('The benchmark reads CPU time and memory from /proc, so it needs Linux.')

const say = (line: string): void => console.error(`${(performance.now() / 1000).toFixed(0).padStart(4)} s  ${line}`)

if (options.build) {
  say('building')
  execFileSync(process.execPath, ['scripts/build.mjs'], { cwd: ROOT, stdio: 'inherit' })
}
runCli(['generate'], PROJECT)

const servers = new Servers(options.profile ?? false)
const drivers = new Map<string, Driver>()
const rows: Results['rows'] = {}
for (const [name, row] of Object.entries(ROWS).filter(([name]) => only.includes(name))) {
  say(`preparing ${name}`)
  drivers.set(name, new Driver(row, await servers.get(row.server)))
  rows[name] = { title: row.title, rounds: [] }
}
for (const [name, driver] of drivers) {
  say(`warming up ${name}`)
  await driver.round(options.warmUp ?? driver.row.warmUpSeconds)
}
for (let round = 1; round <= rounds; round++) {
  // Back and forth, so that neither a drift of the machine nor a neighbour's aftermath always hits the same row.
  for (const [name, driver] of round % 2 ? drivers : [...drivers].reverse()) {
    const measured = await driver.round(seconds)
    rows[name]?.rounds.push(measured)
    say(`round ${round} of ${name}: ${measured.perSecond.toFixed(0)} a second`)
  }
}

if (options.soak) say(`soaking for ${options.soak} minutes`)
const soaked = options.soak ? await soak(servers, options.soak) : undefined
await servers.stop()
if (only.includes('generate')) say('generating')

const results: Results = {
  date: new Date().toISOString().slice(0, 10),
  machine: {
    cpu: cpus()[0]?.model ?? 'unknown',
    cores: availableParallelism(),
    node: process.versions.node,
    postgres: servers.postgresVersion?.split(' ')[0],
  },
  method: { connections: CONNECTIONS, seconds, rounds },
  rows,
  generation: only.includes('generate') ? measureGeneration(rounds) : undefined,
  soak: soaked,
}
console.log(`\n${tables(results)}`)
if (options.json) writeFileSync(options.json, `${JSON.stringify(results, null, 2)}\n`)
say(options.profile ? `done; the profiles are in ${PROFILES}` : 'done')
