import { SetupError } from '../config/document.js'
import { curlOf, describeReply, excerpt, printable } from '../reports/evidence.js'
import type { Result } from '../reports/report.js'
import { NoReply } from '../wire/http.js'
import type { Check, Trial } from './check.js'
import { assertNotForQuota } from './quotas.js'
import type { Run } from './run.js'
import { Failure, QuotaSkip, Skip, Warning } from './verdict.js'

const MOST_SILENCES = 3

export function isSelected(id: string, prefixes: string[] | undefined): boolean {
  return prefixes?.some((prefix) => id.startsWith(prefix) || prefix.startsWith(`${id}:`)) ?? true
}

/** Runs checks in order. The first one connects, and without it no other can run. */
export async function runAll(
  run: Run,
  checks: Check[],
  only: string[] | undefined,
  onResult: (result: Result) => void,
): Promise<Result[]> {
  const results: Result[] = []
  let obstacle: Skip | undefined
  let silences = 0

  async function attempt(check: Check, id: string, trial: Trial): Promise<Result> {
    const startedAt = performance.now()
    let outcome: Omit<Result, 'id' | 'rule' | 'durationMs'>
    try {
      if (obstacle) throw obstacle
      const note = await trial().catch(async (error) => {
        const isOfLimit = /^(limits\.|batch\.counting)/.test(id)
        if (error instanceof QuotaSkip && isOfLimit) throw new Skip(error.message, 'circumstance', error.reply)
        if (error instanceof Failure && !id.startsWith('limits.')) await assertNotForQuota(run, error.reply)
        throw error
      })
      outcome = { status: 'passed', note: typeof note === 'string' ? excerpt(note, run.setting.secrets) : undefined }
      silences = 0
    } catch (error) {
      run.progress.signal.throwIfAborted()
      if (error instanceof SetupError && check === checks[0]) throw error
      outcome = outcomeOf(run, error)
      if (error instanceof NoReply && ++silences >= MOST_SILENCES) {
        obstacle = new Skip('The server has stopped answering.', 'circumstance')
      }
    }
    const durationMs = Math.round(performance.now() - startedAt)
    return { id: printable(run.setting.secrets.mask(id)), ...outcome, rule: check.rule, durationMs }
  }

  run.wants = (id) => isSelected(id, only)
  const selected = checks.filter((check, index) => index === 0 || run.wants(check.id))
  for (const check of selected) {
    if (check === selected[1] && !obstacle) {
      for (const { prepare } of selected) await prepare?.(run).catch(() => undefined)
    }
    for (const [id, trial] of obstacle ? [[check.id, async () => {}] as const] : await trialsOf(run, check)) {
      if (check !== checks[0] && !run.wants(id)) continue
      const result = await attempt(check, id, trial)
      const blocks = check === checks[0] && result.status !== 'passed'
      if (blocks) obstacle = new Skip(`Needs ${check.id} to pass.`, 'circumstance')
      if (!blocks && !run.wants(id)) continue
      results.push(result)
      onResult(result)
    }
  }
  return results
}

async function trialsOf(run: Run, check: Check): Promise<[string, Trial][]> {
  try {
    const trials = await check.trials(run)
    if (typeof trials === 'function') return [[check.id, trials]]
    if (trials.length === 0) throw new Skip('The contract declares nothing that it applies to.', 'contract')
    return trials.map(([subject, trial]) => [`${check.id}:${subject}`, trial])
  } catch (error) {
    return [[check.id, () => Promise.reject(error)]]
  }
}

function outcomeOf({ setting: { secrets } }: Run, error: unknown): Omit<Result, 'id' | 'rule' | 'durationMs'> {
  const show = (text: string): string => excerpt(text, secrets)
  if (error instanceof Skip) {
    const received = error.reply && show(describeReply(error.reply))
    return { status: 'skipped', note: show(error.message), needs: error.cure, received }
  }
  if (error instanceof Failure) {
    const { expected, received, reply } = error
    return {
      status: error instanceof Warning ? 'warning' : 'failed',
      expected: show(expected),
      received: show([received, reply && describeReply(reply)].filter(Boolean).join('. The answer: ')),
      curl: reply && curlOf(reply.request, secrets),
    }
  }
  const curl = error instanceof NoReply ? curlOf(error.request, secrets) : undefined
  const expected = error instanceof SetupError ? 'the hook to succeed' : 'an answer that the kit can read'
  return { status: 'failed', expected, received: show((error as Error).message), curl }
}
