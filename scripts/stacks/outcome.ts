/** Of one run of the kit, or of a stack's confirmations. */
export interface Outcome {
  summary: string
  /** None means that it passed. */
  problems: string[]
  /** Shown with the problems, or under --verbose. */
  output: string
}
