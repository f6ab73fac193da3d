import type { Run } from './run.js'

/** Passes by returning, with a note if it likes. Anything else it says by throwing a verdict. */
export type Trial = () => Promise<unknown>

export interface Check {
  id: string
  rule: string
  /** What the contract and the target must offer, for the list of checks. */
  needs?: string
  /** One request shows its failure, so a curl line may repeat it. */
  isOneRequest?: boolean
  /** What its failure has used up, and needs again to be repeated. */
  usesUp?: string
  /** Why a failure for this subject is only a suspicion, if it is. */
  doubt?(run: Run, subject: string): string | undefined
  /** Runs before any other check has called a tool. What it throws is for `trials` to report. */
  prepare?(run: Run): Promise<unknown>
  /** One trial, or one for each tool, limit or revision, by name. */
  trials(run: Run): Trial | [string, Trial][] | Promise<[string, Trial][]>
}

type Description = Omit<Check, 'trials'>

export function defineCheck(description: Description, trial: (run: Run) => ReturnType<Trial>): Check {
  return { ...description, trials: (run) => () => trial(run) }
}

/** A check with a result of its own for each subject. */
export function defineChecks<Subject extends string | { name: string }>(
  description: Description,
  subjects: (run: Run) => Subject[] | Promise<Subject[]>,
  trial: (run: Run, subject: Subject) => ReturnType<Trial>,
): Check {
  const nameOf = (subject: Subject): string => (typeof subject === 'string' ? subject : subject.name)
  return {
    ...description,
    trials: async (run) => (await subjects(run)).map((subject) => [nameOf(subject), () => trial(run, subject)]),
  }
}

export function withTraits(traits: Pick<Check, 'isOneRequest' | 'doubt'>, checks: Check[]): Check[] {
  return checks.map((check) => ({ ...check, ...traits }))
}

/** Computes once for each run. */
export function perRun<T>(compute: (run: Run) => T): (run: Run) => T {
  const values = new WeakMap<Run, T>()
  return (run) => {
    if (!values.has(run)) values.set(run, compute(run))
    return values.get(run) as T
  }
}
