import { randomInt } from 'node:crypto'
import { byArea } from '../checks/index.js'
import { repeatsAlone } from '../checks/repetition.js'
import { SetupError } from '../config/document.js'
import { Hooks } from '../config/hooks.js'
import { applyKnownFailures, loadKnownFailures } from '../config/known-failures.js'
import { loadTarget, type TargetOptions } from '../config/load-target.js'
import { loadContract } from '../config/published.js'
import { kitInfo } from '../package-info.js'
import { adviceAfter } from '../reports/advice.js'
import { allChecks } from '../reports/check-list.js'
import { Shell } from '../reports/commands.js'
import { coverageOf } from '../reports/coverage.js'
import { excerpt } from '../reports/evidence.js'
import { type ReportFiles, writeReports } from '../reports/files.js'
import { type Report, type Result, tally } from '../reports/report.js'
import { commandsFor, resultOf } from '../reports/results.js'
import { progressLine, terminalReport } from '../reports/terminal.js'
import type { Check } from '../run/check.js'
import { Progress } from '../run/progress.js'
import { Run } from '../run/run.js'
import { isSelected, type Outcome, runAll } from '../run/runner.js'
import type { Failure } from '../run/verdict.js'
import type { Secrets } from '../secrets.js'
import { hangUp, tidyUp } from './closing.js'
import type { Io } from './io.js'

export interface ProveOptions extends TargetOptions, ReportFiles {
  only?: string[]
  require?: string[]
  strict?: boolean
  seed?: number
  knownFailures?: string
}

/** One command line: `run` or `load`. */
export interface Proof {
  /** A target file or a URL. */
  given: string
  checks: Check[]
  options: ProveOptions
  /** The command, and the options of its own that would repeat these checks. */
  repeating(ids: string[], seed: number): [command: string, ...options: string[]]
  /** From a URL alone, it gives a quick first verdict. */
  isQuick?: boolean
  /** What the command adds to the report, once its checks have run. */
  extras?(run: Run): Partial<Report>
}

export const COULD_NOT_RUN = 2

const VERDICTS = ['Passed', 'Failed', 'No check ran', 'Incomplete']
/** With the last answers and the closing, a first verdict then takes under 30 s. */
const FIRST_LOOK = 21_000
const FIRST_LOOK_TIMEOUT = 10_000

/** Runs checks against a target, reports, and gives the exit code. */
export async function prove(proof: Proof, io: Io, secrets: Secrets): Promise<number> {
  const { given, options } = proof
  const blank = blankReport(proof)
  const hooks = new Hooks()
  const finish = (report: Report): Report => ({ ...report, durationMs: Date.now() - Date.parse(report.startedAt) })
  let run: Run | undefined
  try {
    assertPrefixes(proof)
    const ids = allChecks().map(({ id }) => id)
    const known = options.knownFailures ? loadKnownFailures(options.knownFailures, ids) : []
    run = await prepare(proof, blank.seed, hooks, io, secrets)
    const results = await check(run, proof, io)
    run.notes.push(...(await closeHooks(hooks, io)))
    applyKnownFailures(results, known)
    const report = finish({ ...blank, ...findings(run, proof, results, io), ...proof.extras?.(run) })
    io.out(terminalReport(report, io.colour))
    writeReports(options, report)
    return report.exitCode
  } catch (cause) {
    await closeHooks(hooks, io)
    const error = io.signal.aborted ? 'Stopped.' : excerpt((cause as Error).message, secrets)
    const warnings = (run?.notes ?? []).map((note) => excerpt(note, secrets))
    for (const warning of warnings) io.err(`Note: ${warning}`)
    writeReports(options, finish({ ...blank, url: excerpt(run?.target.url ?? given, secrets), error, warnings }))
    throw cause
  } finally {
    if (run) await hangUp(run)
  }
}

function blankReport({ options: { json, junit, html, seed = randomInt(2 ** 31), ...options } }: Proof): Report {
  return {
    kit: `${kitInfo.name} ${kitInfo.version}`,
    url: '',
    service: kitInfo.name,
    contract: null,
    options,
    startedAt: new Date().toISOString(),
    durationMs: 0,
    seed,
    exitCode: COULD_NOT_RUN,
    verdict: 'Could not run',
    summary: tally([]),
    coverage: {},
    warnings: [],
    advice: [],
    checks: [],
  }
}

function assertPrefixes({ checks, options: { only, require: required } }: Proof): void {
  for (const prefix of [...(only ?? []), ...(required ?? [])]) {
    const matching = checks.filter(({ id }) => isSelected(id, [prefix]))
    if (matching.length === 0) throw new SetupError(`No check starts with ${prefix}. The list command shows them all.`)
    if (!matching.some(({ id }) => isSelected(id, only))) throw new SetupError(`--only leaves out ${prefix}.`)
  }
}

async function prepare(proof: Proof, seed: number, hooks: Hooks, io: Io, secrets: Secrets): Promise<Run> {
  const { given, options, isQuick } = proof
  const { target, assertFits } = await loadTarget(given, io.env, hooks, secrets, options)
  const asksForMore = options.strict || options.require || options.only || options.contract
  const isFirstLook = isQuick && target.isBare && !asksForMore
  const progress = new Progress(io.err, io.signal)
  // A run that writes takes the time to finish what it has begun.
  if (isFirstLook && !options.allowWrites) {
    progress.deadline = performance.now() + FIRST_LOOK
    target.timeoutMs = FIRST_LOOK_TIMEOUT
  }
  const contract = await loadContract(target, options.contract ? undefined : given)
  if (contract.origin) assertFits(contract)
  return new Run({ target, contract, hooks, secrets, seed, progress, assertFits, isFirstLook })
}

async function check(run: Run, proof: Proof, io: Io): Promise<Result[]> {
  const { secrets, seed } = run.setting
  let outcomes: Outcome[] = []
  const repeatable = new Set<Outcome>()
  try {
    outcomes = await runAll(run, proof.checks, proof.options.only, (outcome) => {
      const result = resultOf(outcome, secrets)
      if (result.status !== 'skipped') io.err(progressLine(result, io.colour))
    })
  } finally {
    await tidyUp(run, io, async () => {
      for (const outcome of outcomes) if (await repeatsAlone(run, outcome)) repeatable.add(outcome)
    })
  }
  return outcomes.map((outcome) => {
    const result = resultOf(outcome, secrets)
    if (result.status !== 'failed' && result.status !== 'warning') return result
    const [command, ...selection] = proof.repeating(
      [outcome.after, outcome.id].filter((id) => id !== undefined),
      seed,
    )
    const words = [...io.program, command, proof.given, ...flagsOf(proof.options), ...selection]
    return {
      ...result,
      ...commandsFor(secrets, words, repeatable.has(outcome) ? (outcome.verdict as Failure) : undefined),
    }
  })
}

/** The options that change what a check meets. */
function flagsOf({ contract, keyHeader, allowWrites }: TargetOptions): string[] {
  return [
    ...(contract ? ['--contract', contract] : []),
    ...(keyHeader ? ['--key-header', keyHeader] : []),
    ...(allowWrites ? ['--allow-writes'] : []),
  ]
}

async function closeHooks(hooks: Hooks, io: Io): Promise<string[]> {
  const problems = await hooks.close()
  for (const problem of problems) io.err(problem)
  return problems
}

function findings(run: Run, { given, checks, options }: Proof, results: Result[], io: Io): Partial<Report> {
  const { target, contract, notes, setting } = run
  const show = (text: string): string => excerpt(text, setting.secrets)
  const exitCode = judge(results, options)
  const address = target.isBare ? given : target.url
  const init = new Shell(setting.secrets).command([
    ...io.program,
    'init',
    address,
    ...flagsOf({ keyHeader: target.keyHeader }),
  ])
  const { origin, name, version } = contract
  const hasConnected = run.tools.length > 0 || !run.offersTools
  return {
    url: show(target.urls.join(', ')),
    service: show(name),
    contract: origin
      ? {
          source: show(origin.source),
          name: show(name),
          version: version ? show(String(version)) : undefined,
          sha256: origin.sha256,
        }
      : null,
    exitCode,
    verdict: VERDICTS[exitCode],
    summary: tally(results),
    coverage: coverageOf(checks, results),
    warnings: [...contract.warnings, ...notes].map(show),
    advice: hasConnected && !options.only ? adviceAfter(run, results, init) : [],
    checks: byArea(results),
  }
}

function judge(results: Result[], { strict, require: required = [] }: ProveOptions): number {
  for (const result of results.filter(({ status }) => status === 'skipped')) {
    const curable = result.needs === 'key' || result.needs === 'allow'
    if ((strict && curable) || isSelected(result.id, required)) result.incomplete = true
  }
  if (results.some(({ status }) => status === 'failed')) return 1
  if (results.some(({ incomplete }) => incomplete)) return 3
  return results.every(({ status }) => status === 'skipped') ? COULD_NOT_RUN : 0
}
