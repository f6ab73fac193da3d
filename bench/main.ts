// Measures Lintel and its peers in one run. See docs/performance.md.
import { writeFileSync } from 'node:fs'
import { availableParallelism, cpus } from 'node:os'
import { Command, Option } from 'commander'
import { Driver } from './driver.js'
import { buildCheckout, buildCommit, CHECKOUT } from './faults/builds.js'
import { measureGeneration } from './generation.js'
import { namesFrom, positiveNumber } from './lib/options.js'
import { tables } from './report/tables.js'
import { before, type Results } from './results.js'
import { CONNECTIONS, ROWS } from './rows.js'
import { PROFILES, Servers } from './servers.js'
import { soak } from './soak.js'
import { secondsToFirstAnswer } from './start.js'
import { measureImporting } from './upstream/importing.js'

interface Options {
  only: string[]
  seconds: number
  rounds: number
  warmUp?: number
  against?: string
  soak?: number
  json?: string
  profile?: boolean
  build: boolean
}

const NAMES = [...Object.keys(ROWS), 'start', 'generate', 'import']
const program = new Command('npm run bench --')
  .addOption(new Option('--only <rows>', 'a comma list').argParser(namesFrom(NAMES)).default(NAMES, NAMES.join(',')))
  .option('--seconds <n>', 'the length of a round', positiveNumber, 3)
  .option('--rounds <n>', 'how often each row is measured', (text) => Math.ceil(positiveNumber(text)), 3)
  .option('--warm-up <seconds>', "for every row, in place of each one's own", positiveNumber)
  .option('--against <commit>', "measure that commit's server too, in the same rounds")
  .option('--soak <minutes>', 'then keep Lintel under mixed load, and watch its memory', positiveNumber)
  .option('--json <file>', 'write the results, for npm run bench:publish')
  .option('--profile', 'write a CPU profile of each Lintel server, which slows it')
  .option('--no-build', 'measure dist/ as it is')
  .parse()
const options = program.opts<Options>()
const { only, seconds, rounds, against } = options
if (process.platform !== 'linux')
  program.error('The benchmark reads CPU time and memory from /proc, so it needs Linux.')

const say = (line: string): void => console.error(`${(performance.now() / 1000).toFixed(0).padStart(4)} s  ${line}`)

say('building')
const [checkout, other] = await Promise.all([
  options.build ? buildCheckout() : CHECKOUT,
  against === undefined ? undefined : buildCommit(against),
])
const servers = new Servers(checkout, options.profile ?? false)
const otherServers = other && new Servers(other, false)

/** Who is measured for a line of the results: the checkout and, where it is compared, the other commit. */
function sidesOf(name: string, title: string, isCompared = true): { name: string; title: string; servers: Servers }[] {
  const ours = { name, title, servers }
  if (!isCompared || !otherServers) return [ours]
  return [ours, { name: before(name), title: `${title}, at ${against}`, servers: otherServers }]
}

const drivers = new Map<string, Driver>()
const rows: Results['rows'] = {}
for (const [name, row] of Object.entries(ROWS).filter(([name]) => only.includes(name))) {
  for (const side of sidesOf(name, row.title, row.isCompared ?? false)) {
    say(`preparing ${side.name}`)
    drivers.set(side.name, new Driver(row, await side.servers.get(row.server)))
    rows[side.name] = { title: side.title, rounds: [] }
  }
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

const starts: Results['starts'] = {}
for (let round = 1; round <= rounds && only.includes('start'); round++) {
  for (const { name, title, servers } of sidesOf('start', 'Lintel on Postgres')) {
    say(`round ${round} of ${name}`)
    starts[name] ??= { title, seconds: [] }
    starts[name].seconds.push(await secondsToFirstAnswer(await servers.launcher()))
  }
}
await otherServers?.stop()

if (options.soak) say(`soaking for ${options.soak} minutes`)
const soaked = options.soak ? await soak(servers, options.soak) : undefined
await servers.stop()
if (only.includes('generate') || only.includes('import')) say('generating')

const results: Results = {
  date: new Date().toISOString().slice(0, 10),
  machine: {
    cpu: cpus()[0]?.model ?? 'unknown',
    cores: availableParallelism(),
    node: process.versions.node,
    postgres: servers.postgresVersion?.split(' ')[0],
  },
  method: { connections: CONNECTIONS, seconds, rounds },
  against,
  rows,
  starts,
  generation: only.includes('generate') ? measureGeneration(rounds) : undefined,
  importing: only.includes('import') ? measureImporting(rounds) : undefined,
  soak: soaked,
}
console.log(`\n${tables(results)}`)
if (options.json) writeFileSync(options.json, `${JSON.stringify(results, null, 2)}\n`)
say(options.profile ? `done; the profiles are in ${PROFILES}` : 'done')
