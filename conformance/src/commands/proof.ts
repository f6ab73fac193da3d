import type { ReportFiles } from '../reports/files.js'
import type { Report } from '../reports/report.js'
import type { Check } from '../run/check.js'
import type { Run } from '../run/run.js'
import type { TargetOptions } from '../setup/load-target.js'
export interface ProveOptions extends TargetOptions, ReportFiles {
  only?: string[]
  require?: string[]
  strict?: boolean
  seed?: number
  knownFailures?: string
  overlay?: string
  /** In milliseconds. */
  wait?: number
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
