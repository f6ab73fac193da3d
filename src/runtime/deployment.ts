import type { Database } from '../store/database.js'
import type { Logger } from './log.js'
import type { Settings } from './settings.js'

/** Where a service runs. */
export interface Deployment {
  settings: Settings
  /** An origin and perhaps a path, with no slash at its end. Every route lies under it. */
  publicUrl: string
  database: Database
  log: Logger
}
