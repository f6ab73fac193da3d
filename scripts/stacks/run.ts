// Runs the kit against servers on other people's stacks, and compares its verdicts with what curl shows.
//
//   --only NAME     one stack; may be repeated
//   --step STEP     url, contract or curl; may be repeated
//   --reports DIR   keeps the kit's JSON reports there
//   --verbose       shows all output, not only that of what failed
//   --serve NAME    only starts that stack, for ten minutes
//
// A stack is servers/NAME.mjs, and a folder NAME with contract.yaml, target.yaml and expected.yaml.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { availableParallelism, tmpdir } from 'node:os'
import { join, relative, resolve } from 'node:path'
import { parseArgs } from 'node:util'
import pLimit from 'p-limit'
import { installPinned } from '../lib/pinned.js'
import { confirmFindings, HELPERS } from './confirm.js'
import { judgeKit } from './kit.js'
import type { Outcome } from './outcome.js'
import { finish, leaveNothingRunning } from './processes.js'
import { SERVERS, withServer } from './server.js'
import { loadStack, RUNS, type Stack, stackNames } from './stack.js'

const STEPS = [...RUNS, 'curl'] as const
type Step = (typeof STEPS)[number]
const SERVE_MS = 10 * 60_000

const { values: options } = parseArgs({
  options: {
    only: { type: 'string', multiple: true },
    step: { type: 'string', multiple: true },
    reports: { type: 'string' },
    verbose: { type: 'boolean' },
    serve: { type: 'string' },
  },
})

function stepNamed(name: string): Step {
  const step = STEPS.find((step) => step === name)
  if (!step) throw new Error(`There is no step ${name}. Try ${STEPS.join(', ')}.`)
  return step
}

function serve(stack: Stack): Promise<void> {
  return withServer(stack, async (server) => {
    const variables = Object.entries({ URL: server.url, STACK_URL: server.url, ...stack.access })
    console.log(`# ${stack.name} stops in ten minutes, or with: kill ${process.pid}`)
    console.log(`export ${variables.map(([name, value]) => `${name}=${value}`).join(' ')}`)
    console.log(`source ${relative('.', HELPERS)}`)
    const { status, output } = await finish(server, SERVE_MS)
    if (status !== null) throw new Error(`The server ended with status ${status}.\n${output}`)
  })
}

async function take(step: Step, stack: Stack, reportFolder: string): Promise<void> {
  const { summary, problems, output } = await (step === 'curl'
    ? confirmFindings(stack)
    : judgeKit(stack, step, reportFolder)
  ).catch((error: Error): Outcome => ({ summary: 'not run', problems: [error.message], output: '' }))
  const failed = problems.length > 0
  if (output && (failed || options.verbose)) console.log(output)
  console.log(`${stack.name} by ${step}: ${failed ? 'FAILED' : 'as expected'} (${summary})`)
  for (const problem of problems) console.log(`  ${problem}`)
  if (failed) process.exitCode = 1
}

function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'lintel-stacks-'))
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }))
  return folder
}

async function check(stacks: Stack[], steps: readonly Step[]): Promise<void> {
  const reportFolder = resolve(options.reports ?? scratchFolder())
  mkdirSync(reportFolder, { recursive: true })
  // A run spends part of its time waiting, but too many at once would slow the timed ones.
  const limit = pLimit(availableParallelism() + 1)
  await Promise.all(steps.flatMap((step) => stacks.map((stack) => limit(take, step, stack, reportFolder))))
}

leaveNothingRunning()
installPinned(SERVERS)
if (options.serve) await serve(loadStack(options.serve))
else await check((options.only ?? stackNames()).map(loadStack), options.step?.map(stepNamed) ?? STEPS)
