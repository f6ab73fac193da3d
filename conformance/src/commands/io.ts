import type { Environment } from '../config/environment.js'

/** A command's whole contact with its process. */
export interface Io {
  out(text: string): void
  err(text: string): void
  env: Environment
  colour: boolean
  signal: AbortSignal
}
