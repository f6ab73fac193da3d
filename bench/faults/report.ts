import { groupBy } from './evidence.js'
import { cutShort, type Finding } from './verdict.js'

export const MOST_SHOWN = 5

/** Prints a step's result, and makes the run fail if the step did. */
export function report(step: string, { summary, violations }: Finding): void {
  const elapsed = `${(performance.now() / 1000).toFixed(0)} s`.padStart(5)
  console.log(`${elapsed}  ${violations.length > 0 ? 'FAILED' : 'passed'}  ${step.padEnd(17)}  ${summary}`)
  for (const [invariant, found] of groupBy(violations, (violation) => violation.invariant)) {
    console.log(`         Broken (${found.length}): ${invariant}`)
    for (const { detail } of found.slice(0, MOST_SHOWN)) console.log(`           ${detail}`)
  }
  if (violations.length > 0) process.exitCode = 1
}

/** For steps whose verdicts each cover the whole run: a violation is shown only under the step that first had it. */
export async function runCumulativeSteps(steps: [string, (isLast: boolean) => Promise<Finding>][]): Promise<void> {
  const reported = new Set<string>()
  for (const [index, [name, run]] of steps.entries()) {
    await runStep(name, async () => {
      const { summary, violations } = await run(index === steps.length - 1)
      const fresh = violations.filter(({ detail }) => !reported.has(detail))
      for (const { detail } of fresh) reported.add(detail)
      return { summary, violations: fresh }
    })
  }
}

/** A step that throws has failed, and the others still run. */
export async function runStep(step: string, run: () => Promise<Finding>): Promise<void> {
  report(step, await run().catch((error: Error) => ({ summary: 'cut short', violations: cutShort(error) })))
}
