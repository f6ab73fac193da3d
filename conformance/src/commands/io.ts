import type { Environment } from '../config/environment.js'

/** A command's whole contact with its process. */
export interface Io {
  out(text: string): void
  err(text: string): void
  env: Environment
  colour: boolean
  /** The words that start the kit in the user's shell. */
  program: string[]
  signal: AbortSignal
  /** The user will not wait for the clean-up either. */
  secondSignal?: AbortSignal
}
