// Inflicts faults on three instances under load, and judges Lintel's promises after each. See docs/performance.md.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Command, Option } from 'commander'
import { kit, lintel } from '../../scripts/lib/cli.js'
import { compileDefinition } from '../../src/compiler/compile.js'
import { generate } from '../../src/compiler/generate.js'
import { namesFrom } from '../lib/options.js'
import { PROJECT } from '../lib/seed.js'
import { errorsIn } from '../lib/server-process.js'
import { Deployment, OVERLAY } from './deployment.js'
import { groupBy } from './evidence.js'
import { FAULTS } from './faults.js'
import { type Pace, runTrial } from './trial.js'
import { JUDGES, type Violation } from './verdict.js'

const STEPS = [...Object.keys(FAULTS), 'kit']
const MOST_SHOWN = 5
const GIVE_UP_MS = 10 * 60_000

const { short, only } = new Command('npm run faults --')
  .option('--short', 'brief faults, no wait for the sweep, and the quick checks of the kit')
  .addOption(new Option('--only <steps>', 'a comma list').argParser(namesFrom(STEPS)).default(STEPS, STEPS.join(',')))
  .parse()
  .opts<{ short?: boolean; only: string[] }>()

const reported = new Set<string>()

/** Each verdict covers the whole run, so a violation is shown only under the step that first had it. */
function report(step: string, summary: string, violations: Violation[]): void {
  const fresh = violations.filter(({ detail }) => !reported.has(detail))
  const elapsed = `${(performance.now() / 1000).toFixed(0)} s`.padStart(5)
  console.log(`${elapsed}  ${fresh.length > 0 ? 'FAILED' : 'passed'}  ${step.padEnd(10)}  ${summary}`)
  for (const [invariant, found] of groupBy(fresh, (violation) => violation.invariant)) {
    console.log(`         Broken (${found.length}): ${invariant}`)
    for (const { detail } of found.slice(0, MOST_SHOWN)) console.log(`           ${detail}`)
  }
  for (const { detail } of fresh) reported.add(detail)
}

async function runKit({ urls, place, folder }: Deployment): Promise<Violation[]> {
  const fixtures = await lintel(['fixtures', '--url', urls.join(',')], place)
  if (fixtures.status !== 0) throw new Error(fixtures.stderr)
  const target = join(folder, 'target.yaml')
  writeFileSync(target, fixtures.stdout)
  const selection = short ? ['--only', 'auth.,credits.,isolation.'] : []
  const status = await kit(['run', target, '--strict', ...selection])
  return status === 0 ? [] : [{ invariant: 'the kit passes', detail: `it ended with status ${status}` }]
}

setTimeout(() => {
  console.error('The fault run hangs.')
  process.exit(1)
}, GIVE_UP_MS)

await generate(PROJECT, 'bench')
const definition = compileDefinition(join(PROJECT, 'spec/bench'), { overlay: OVERLAY })
const deployment = await Deployment.start()
report('start', 'three instances migrated one empty database together', [])

const chosen = Object.entries(FAULTS).filter(([name]) => only.includes(name))
for (const [index, [name, fault]] of chosen.entries()) {
  const isLast = index === chosen.length - 1
  const pace: Pace = short
    ? { faultMs: 700, calmMs: 200, holdsUntil: isLast ? 'expired' : 'due' }
    : { faultMs: 8000, calmMs: 4000, holdsUntil: isLast ? 'swept' : 'expired' }
  const { observations, violations } = await runTrial(deployment, definition, fault, pace)
  const counts = [...groupBy(observations, ({ outcome }) => outcome)].map(([what, all]) => `${all.length} ${what}`)
  report(name, counts.join(', '), violations)
}
if (only.includes('kit')) report('kit', 'against all three URLs', await runKit(deployment))

if (reported.size === 0) console.log(`All ${Object.keys(JUDGES).length} invariants held after each fault.`)
else for (const line of errorsIn(deployment.logFile).slice(0, MOST_SHOWN)) console.log(line)
process.exit(reported.size === 0 ? 0 : 1)
