import type { Service } from '../runtime/service.js'
import type { Database } from '../store/database.js'

/** What every operation works on. */
export interface Store {
  service: Service
  database: Database
  /** Migrations that opening the database applied, until somebody asks. */
  unreported: string[]
  /** Known to a running server. */
  publicUrl?: string
  /** What a running server has counted, and may not have stored yet. */
  counts?: Record<'activity' | 'usage', { flush(): Promise<void> }>
}
