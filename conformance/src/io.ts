import type { Environment } from './config/environment.js'

/** A command's whole contact with its process. */
export interface Io {
  out(text: string): void
  err(text: string): void
  /** Prints a line for a CI runner to obey, which one given to `out` or `err` never is. */
  command?(line: string): void
  env: Environment
  colour: boolean
  /** The words that start the kit in the user's shell. */
  program: string[]
  signal: AbortSignal
  /** The user will not wait for the clean-up either. */
  secondSignal?: AbortSignal
}
