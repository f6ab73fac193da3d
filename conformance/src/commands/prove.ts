import { randomInt } from 'node:crypto'
import { byArea } from '../checks/index.js'
import { repeatsAlone } from '../checks/repetition.js'
import { SetupError } from '../config/document.js'
import { Hooks } from '../config/hooks.js'
import { isBare } from '../config/target.js'
import type { Io } from '../io.js'
import { kitInfo } from '../package-info.js'
import { adviceAfter } from '../reports/advice.js'
import { allChecks } from '../reports/check-list.js'
import { Shell } from '../reports/commands.js'
import { coverageOf } from '../reports/coverage.js'
import { writeReports } from '../reports/files.js'
import { isGithub, reportToGithub } from '../reports/github.js'
import { groundsOf, inForce, keySourceOf } from '../reports/grounds.js'
import { applyKnownFailures, loadKnownFailures } from '../reports/known-failures.js'
import { mismatchOf } from '../reports/mismatch.js'
import { placeIn } from '../reports/places.js'
import { type Report, type Result, tally, verdictOf } from '../reports/report.js'
import { commandsFor, resultOf } from '../reports/results.js'
import { progressLine, terminalReport } from '../reports/terminal.js'
import type { Run } from '../run/run.js'
import { isSelected, type Outcome, runAll } from '../run/runner.js'
import type { Secrets } from '../secrets.js'
import type { Failure } from '../verdict.js'
import { excerpt } from '../wire/evidence.js'
import { hangUp, tidyUp } from './closing.js'
import { standingOf } from './deployment.js'
import { asDuration } from './options.js'
import { Preparation } from './prepare.js'
import type { Proof, ProveOptions } from './proof.js'

export const COULD_NOT_RUN = 2

/** Runs checks against a target, reports, and gives the exit code. `typed` is the options as the user wrote them. */
export async function prove(proof: Proof, typed: string[], io: Io, secrets: Secrets): Promise<number> {
  const { given, options } = proof
  const blank = blankReport(proof)
  const hooks = new Hooks()
  const preparation = new Preparation(proof, io, secrets)
  const finish = (found: Partial<Report>): Report => ({
    ...blank,
    ...prepared(preparation, secrets),
    flags: new Shell(secrets).command(typed),
    ...found,
    durationMs: Date.now() - Date.parse(blank.startedAt),
  })
  const publish = (report: Report): void => {
    writeReports(options, report)
    if (isGithub(io.env)) reportToGithub(report, preparation.terms, io)
  }
  let run: Run | undefined
  try {
    assertPrefixes(proof)
    const ids = allChecks().map(({ id }) => id)
    const known = options.knownFailures ? loadKnownFailures(options.knownFailures, ids) : []
    run = await preparation.run(blank.seed, hooks)
    const results = await check(run, proof, io)
    run.notes.push(...(await closeHooks(hooks, io)))
    applyKnownFailures(results, known)
    const report = finish({ ...findings(run, proof, results, io), ...proof.extras?.(run) })
    io.out(terminalReport(report, io.colour))
    publish(report)
    return report.exitCode
  } catch (cause) {
    await closeHooks(hooks, io)
    const error = io.signal.aborted ? 'Stopped.' : excerpt((cause as Error).message, secrets)
    const warnings = (run?.notes ?? []).map((note) => excerpt(note, secrets))
    for (const warning of warnings) io.err(`Note: ${warning}`)
    publish(finish({ url: excerpt(run?.target.url ?? given, secrets), error, warnings }))
    throw cause
  } finally {
    if (run) await hangUp(run)
  }
}

function prepared({ terms, target, deployment }: Preparation, secrets: Secrets): Partial<Report> {
  return {
    ...(terms && groundsOf(terms, secrets)),
    ...(terms && deployment && { mismatch: mismatchOf(deployment, terms, secrets), published: standingOf(deployment) }),
    keys: target && keySourceOf(target),
  }
}

function blankReport({ options: { json, junit, html, seed = randomInt(2 ** 31), ...options } }: Proof): Report {
  return {
    // Named here so that it stands first in the JSON.
    mismatch: undefined,
    kit: `${kitInfo.name} ${kitInfo.version}`,
    url: '',
    service: kitInfo.name,
    contract: null,
    limits: {},
    http: {},
    overlay: null,
    options,
    flags: '',
    startedAt: new Date().toISOString(),
    durationMs: 0,
    seed,
    exitCode: COULD_NOT_RUN,
    verdict: 'Could not run',
    partial: options.only !== undefined,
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
    const place = (outcome.verdict as Failure).at ?? placeIn(run.contract.origin?.document, outcome.id)
    const words = [...io.program, command, proof.given, ...flagsOf(proof.options), ...selection]
    return {
      ...result,
      at: place?.map((step) => excerpt(step, secrets)),
      ...commandsFor(secrets, words, repeatable.has(outcome) ? (outcome.verdict as Failure) : undefined),
    }
  })
}

/** The options that change what a check meets. */
function flagsOf({ contract, overlay, wait, keyHeader, allowWrites }: ProveOptions): string[] {
  return [
    ...(contract ? ['--contract', contract] : []),
    ...(overlay ? ['--overlay', overlay] : []),
    ...(wait ? ['--wait', asDuration(wait)] : []),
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
  const address = isBare(target) ? given : target.url
  const init = new Shell(setting.secrets).command([
    ...io.program,
    'init',
    address,
    ...flagsOf({ keyHeader: target.keyHeader }),
  ])
  const hasConnected = run.tools.length > 0 || !run.offersTools
  return {
    url: show(target.urls.join(', ')),
    service: show(contract.name),
    // Without a contract, the server's headers may have named some.
    ...(!contract.origin && { limits: Object.fromEntries(contract.limits.map(inForce)) }),
    exitCode,
    verdict: verdictOf(exitCode, results, options.only !== undefined),
    summary: tally(results),
    coverage: coverageOf(checks, results, options.only, contract.origin !== undefined),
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
