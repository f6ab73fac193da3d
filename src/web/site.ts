import type { Definition } from '../definition/definition.js'
import type { Operations } from '../operations/operations.js'
import type { Deployment } from '../runtime/deployment.js'
import type { Door } from '../runtime/http/door.js'
import type { Activity } from '../store/activity.js'
import { type Paths, pathsUnder } from './paths.js'
import { SparingLog } from './sparing-log.js'

/** A service at its public URL. */
export interface Site extends Deployment {
  definition: Definition
  paths: Paths
  sparingLog: SparingLog
}

/** With what the pages borrow from the instance that serves them. */
export interface ServedSite extends Site {
  door: Pick<Door, 'addressOf' | 'checkSource'>
  activity: Pick<Activity, 'flush'>
  operations: Pick<Operations, 'accounts' | 'keys'>
}

export function createSite(definition: Definition, { settings, publicUrl, database, log }: Deployment): Site {
  const paths = pathsUnder(publicUrl)
  return { definition, settings, publicUrl, database, log, paths, sparingLog: new SparingLog(log) }
}
