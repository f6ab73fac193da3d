import { randomInt } from 'node:crypto'
import { mkdirSync, statSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { byArea } from '../checks/index.js'
import { type Contract, parseContract } from '../config/contract.js'
import { SetupError, Source } from '../config/document.js'
import { Hooks } from '../config/hooks.js'
import { applyKnownFailures, loadKnownFailures } from '../config/known-failures.js'
import { loadTarget, type Target } from '../config/target.js'
import { kitInfo } from '../package-info.js'
import { allChecks } from '../reports/check-list.js'
import { excerpt } from '../reports/evidence.js'
import { htmlReport } from '../reports/html.js'
import { junitReport } from '../reports/junit.js'
import { type Report, type Result, STATUSES } from '../reports/report.js'
import { progressLine, terminalReport } from '../reports/terminal.js'
import type { Check } from '../run/check.js'
import { Progress } from '../run/progress.js'
import { Run } from '../run/run.js'
import { isSelected, runAll } from '../run/runner.js'
import type { Secrets } from '../secrets.js'
import { Transport } from '../wire/http.js'
import type { Io } from './io.js'

export interface ProveOptions {
  only?: string[]
  require?: string[]
  strict?: boolean
  seed?: number
  knownFailures?: string
  json?: string
  junit?: string
  html?: string
}

const VERDICTS = ['Passed', 'Failed', 'No check ran', 'Incomplete']
const CONTRACT_PATH = '/.well-known/lintel-contract.json'
const FORMATS = {
  json: (report: Report): string => `${JSON.stringify(report, null, 2)}\n`,
  junit: junitReport,
  html: htmlReport,
}

/** Runs checks against a target, reports, and gives the exit code. */
export async function prove(
  file: string,
  checks: Check[],
  options: ProveOptions,
  io: Io,
  secrets: Secrets,
): Promise<number> {
  assertPrefixes(checks, options)
  for (const path of [options.json, options.junit, options.html]) {
    if (path && statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
      throw new SetupError(`${path} is a folder. Name a file for the report.`)
    }
  }
  const ids = allChecks().map(({ id }) => id)
  const known = options.knownFailures ? loadKnownFailures(options.knownFailures, ids) : []
  const { seed = randomInt(2 ** 31) } = options
  const startedAt = new Date()
  const hooks = new Hooks()
  const warnings: string[] = []
  let run: Run | undefined
  let results: Result[]
  try {
    const { target, assertFits } = await loadTarget(file, io.env, hooks, secrets)
    const contract = await loadContract(target)
    assertFits(contract)
    run = new Run({ target, contract, hooks, secrets, seed, progress: new Progress(io.err, io.signal) })
    results = await runAll(run, checks, options.only, (result) => io.err(progressLine(result, io.colour)))
  } finally {
    if (run) warnings.push(...run.contract.warnings, ...(await tidyUp(run)))
    const problems = await hooks.close()
    for (const problem of problems) io.err(problem)
    warnings.push(...problems)
  }

  applyKnownFailures(results, known)
  const exitCode = judge(results, options)
  const counts = STATUSES.map((status) => [status, results.filter((result) => result.status === status).length])
  const report: Report = {
    kit: `${kitInfo.name} ${kitInfo.version}`,
    url: excerpt(run.target.urls.join(', '), secrets),
    service: excerpt(run.contract.name, secrets),
    startedAt: startedAt.toISOString(),
    durationMs: Date.now() - startedAt.getTime(),
    seed,
    exitCode,
    verdict: VERDICTS[exitCode] as string,
    summary: Object.fromEntries(counts),
    warnings: warnings.map((warning) => excerpt(warning, secrets)),
    checks: byArea(results),
  }
  io.out(terminalReport(report, io.colour))
  for (const format of ['json', 'junit', 'html'] as const) {
    const path = options[format]
    if (!path) continue
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, FORMATS[format](report))
  }
  return exitCode
}

function assertPrefixes(checks: Check[], { only, require: required }: ProveOptions): void {
  for (const prefix of [...(only ?? []), ...(required ?? [])]) {
    const matching = checks.filter(({ id }) => isSelected(id, [prefix]))
    if (matching.length === 0) throw new SetupError(`No check starts with ${prefix}. The list command shows them all.`)
    if (!matching.some(({ id }) => isSelected(id, only))) throw new SetupError(`--only leaves out ${prefix}.`)
  }
}

async function loadContract({ contractFile, url, headers, timeoutMs }: Target): Promise<Contract> {
  if (contractFile) return parseContract(Source.read(contractFile))
  const address = new URL(CONTRACT_PATH, url).href
  const transport = new Transport(timeoutMs)
  const reply = await transport.send({ method: 'GET', url: address, headers }).catch((error: Error) => error)
  transport.close()
  if (reply instanceof Error || reply.status !== 200) {
    const cause = reply instanceof Error ? reply.message : `status ${reply.status}`
    throw new SetupError(`Cannot fetch ${address}: ${cause}. Name a contract file in the target; init drafts one.`)
  }
  return parseContract(new Source(address, reply.text), { fetched: true })
}

async function tidyUp(run: Run): Promise<string[]> {
  const left = await run.cleanUp()
  // A signal ends the wait, and that is all that can go wrong with it.
  await run.client.pacer.coolDown().catch(() => undefined)
  run.client.transport.close()
  return left > 0 ? [`The run made ${left} ${left === 1 ? 'thing' : 'things'} that it could not remove.`] : []
}

function judge(results: Result[], { strict, require: required = [] }: ProveOptions): number {
  for (const result of results.filter(({ status }) => status === 'skipped')) {
    const curable = result.needs === 'key' || result.needs === 'allow'
    if ((strict && curable) || isSelected(result.id, required)) result.incomplete = true
  }
  if (results.some(({ status }) => status === 'failed')) return 1
  if (results.some(({ incomplete }) => incomplete)) return 3
  return results.every(({ status }) => status === 'skipped') ? 2 : 0
}
