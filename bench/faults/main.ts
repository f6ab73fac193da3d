// Inflicts faults and noisy neighbours on real servers, and judges Lintel's promises after each. See docs/performance.md.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Command, Option } from 'commander'
import { kit } from '../../scripts/lib/cli.js'
import { RELEASED } from '../../scripts/lib/commits.js'
import { namesFrom } from '../lib/options.js'
import { errorsIn } from '../lib/server-process.js'
import { assertSucceeded, buildCheckout, buildCommit } from './builds.js'
import { Deployment } from './deployment.js'
import { crowdPooler } from './deployments/crowded-pooler.js'
import { killHolder } from './deployments/dead-holder.js'
import { killSeatHolder } from './deployments/dead-seat.js'
import { terminateBatch } from './deployments/long-batch.js'
import { forbidWrites } from './deployments/read-only.js'
import { upgrade } from './deployments/upgrade.js'
import { FAULTS } from './faults.js'
import { Site } from './limits/site.js'
import { LIMIT_FAULTS, runLimitsTrial, SHORT_LIMIT_STEPS } from './limits/trial.js'
import { CLOSE_NEIGHBOURS, NEIGHBOURS, Neighbourhood } from './neighbours/neighbourhood.js'
import { benchProject, faultsProject, limitsProject } from './projects.js'
import { MOST_SHOWN, report, runCumulativeSteps, runStep } from './report.js'
import { type Pace, runTrial } from './trial.js'
import { type Finding, unless } from './verdict.js'

interface DeploymentStep {
  deploy(): Promise<Deployment>
  run(deployment: Deployment): Promise<Finding>
  onlyWaits?: boolean
}

const SHARED_STEPS = [...Object.keys(FAULTS), 'kit']
const LIMIT_STEPS = Object.keys(LIMIT_FAULTS)
const DEPLOYMENT_STEPS: Record<string, DeploymentStep> = {
  'dead-holder': {
    deploy: async () => Deployment.start(await faultsProject(build, '5m'), 2),
    run: killHolder,
    onlyWaits: true,
  },
  'dead-seat': { deploy: async () => Deployment.start(await limits(), 2), run: killSeatHolder, onlyWaits: true },
  'long-batch': { deploy: async () => Deployment.start(await faults(), 1), run: terminateBatch, onlyWaits: true },
  'read-only': { deploy: async () => Deployment.start(await faults(), 1), run: forbidWrites },
  'crowded-pooler': {
    deploy: async () => Deployment.create(await faults(), 1),
    run: (deployment) => crowdPooler(deployment, short ? 3000 : 15_000),
  },
  upgrade: {
    deploy: async () => Deployment.start(await benchProject(release), 2),
    run: async (deployment) => upgrade(deployment, await bench(), paceOf(false)),
  },
}
const STEPS = [...SHARED_STEPS, ...LIMIT_STEPS, ...Object.keys(DEPLOYMENT_STEPS), ...NEIGHBOURS]
const NOT_SHORT = [...CLOSE_NEIGHBOURS, ...LIMIT_STEPS.filter((step) => !SHORT_LIMIT_STEPS.includes(step))]
const GIVE_UP_MS = 20 * 60_000

const { short, commit, ...chosen } = new Command('npm run faults --')
  .option('--short', 'brief faults, no wait for the sweep, and the quick checks of the kit')
  .addOption(new Option('--only <steps>', `a comma list of ${STEPS.join(', ')}`).argParser(namesFrom(STEPS)))
  .option('--commit <ref>', "test that commit's server in place of this checkout's")
  .parse()
  .opts<{ short?: boolean; only?: string[]; commit?: string }>()
const only = chosen.only ?? STEPS.filter((step) => !(short && NOT_SHORT.includes(step)))

function lazily<Value>(make: () => Value): () => Value {
  let made: Value | undefined
  return () => (made ??= make())
}

const needsRelease = commit !== RELEASED && (only.includes('upgrade') || only.includes('long-window'))
const [build, release = build] = await Promise.all([
  commit ? buildCommit(commit) : buildCheckout(),
  needsRelease ? buildCommit(RELEASED) : undefined,
]).catch((error: Error) => {
  console.error(error.message.trim())
  process.exit(2)
})
const bench = lazily(() => benchProject(build))
const faults = lazily(() => faultsProject(build, '3s'))
const limits = lazily(() => limitsProject(build))

function paceOf(isLast: boolean): Pace {
  return short
    ? { faultMs: 700, calmMs: 200, holdsUntil: isLast ? 'expired' : 'due' }
    : { faultMs: 8000, calmMs: 4000, holdsUntil: isLast ? 'swept' : 'expired' }
}

async function runKit(deployment: Deployment): Promise<Finding> {
  const target = join(deployment.folder, 'target.yaml')
  writeFileSync(target, assertSucceeded(await deployment.lintel('fixtures', '--url', deployment.urls.join(','))))
  const selection = short ? ['--only', 'auth.,credits.,isolation.'] : []
  const status = await kit(['run', target, '--strict', ...selection])
  const violations = unless(status === 0, 'the kit passes', `it ended with status ${status}`)
  return { summary: 'against all three URLs', violations }
}

async function close(deployment: Deployment): Promise<void> {
  if (process.exitCode) for (const line of errorsIn(deployment.logFile).slice(0, MOST_SHOWN)) console.log(line)
  await deployment.remove()
}

/** One after another, on the same three instances. */
async function runSharedSteps(): Promise<void> {
  const deployment = await Deployment.start(await bench(), 3)
  report('start', { summary: 'three instances migrated one empty database together', violations: [] })

  const chosen = Object.entries(FAULTS).filter(([name]) => only.includes(name))
  await runCumulativeSteps(
    chosen.map(([name, fault]) => [name, (isLast) => runTrial(deployment, fault, paceOf(isLast))]),
  )
  if (only.includes('kit')) await runStep('kit', () => runKit(deployment))
  await close(deployment)
}

/** The same faults, on three instances of a service with every kind of limit and price. */
async function runLimitSteps(): Promise<void> {
  const site = await Site.start(await limits(), 3)
  const chosen = Object.entries(LIMIT_FAULTS).filter(([name]) => only.includes(name))
  await runCumulativeSteps(chosen.map(([name, fault]) => [name, () => runLimitsTrial(site, fault, paceOf(false))]))
  await close(site.deployment)
}

/** Each has a Postgres and instances of its own. All are up before any step begins, and pure waits overlap the rest. */
async function runDeploymentSteps(): Promise<void> {
  const chosen = Object.entries(DEPLOYMENT_STEPS).filter(([name]) => only.includes(name))
  const steps = chosen.map(([name, step]) => ({ name, ...step, deployed: step.deploy() }))
  await Promise.allSettled(steps.map(({ deployed }) => deployed))

  const waiting: Promise<void>[] = []
  for (const { name, deployed, run, onlyWaits } of steps) {
    const ended = runStep(name, () => deployed.then((deployment) => run(deployment).finally(() => deployment.remove())))
    if (onlyWaits) waiting.push(ended)
    else await ended
  }
  await Promise.all(waiting)
}

/** One after another, with nothing else running, since they are judged by time. */
async function runNeighbours(): Promise<void> {
  const released = only.includes('long-window') ? faultsProject(release, '3s') : undefined
  const neighbourhood = await Neighbourhood.start(...(await Promise.all([faults(), released])))
  for (const name of NEIGHBOURS.filter((neighbour) => only.includes(neighbour))) {
    await runStep(name, () => neighbourhood.disturb(name))
  }
}

setTimeout(() => {
  console.error('The fault run hangs.')
  process.exit(1)
}, GIVE_UP_MS)

if (SHARED_STEPS.some((step) => only.includes(step))) await runSharedSteps()
if (LIMIT_STEPS.some((step) => only.includes(step))) await runLimitSteps()
await runDeploymentSteps()
if (NEIGHBOURS.some((step) => only.includes(step))) await runNeighbours()
console.log(process.exitCode ? 'Some steps failed.' : 'Every step passed.')
process.exit()
