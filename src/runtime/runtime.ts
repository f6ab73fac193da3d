import type { Definition } from '../definition/definition.js'
import { Activity } from '../store/activity.js'
import type { Database } from '../store/database.js'
import { HoldKeeper } from '../store/hold-keeper.js'
import { assertIsolated } from '../store/isolation.js'
import { ensureSecret } from '../store/settings.js'
import { Admission } from './admission/admission.js'
import { Credentials } from './auth/credentials.js'
import { type OwnershipCheck, prepareOwnershipChecks } from './calls/ids.js'
import { Durations } from './fairness/durations.js'
import { Places } from './fairness/places.js'
import { Turns } from './fairness/turns.js'
import { FileLinks } from './files/links.js'
import { Door } from './http/door.js'
import type { Incoming } from './http/incoming.js'
import type { Logger } from './log.js'
import type { Service } from './service.js'
import type { Settings } from './settings.js'
import { gatherTools, type Handlers, handlersOf, type Tool } from './tools.js'

/** What one request to /mcp came to. It never holds a token or arguments. */
export interface RequestReport {
  requestId: string
  status: number
  ms: number
  accountId: string | undefined
  keyId: string | undefined
  /** Of an HTTP refusal. */
  code: string | undefined
  calls: { tool: string; outcome: string }[]
}

/** A service bound to a database and a deployment. */
export interface Runtime {
  definition: Definition
  handlers: Handlers
  tools: Map<string, Tool>
  settings: Settings
  /** An origin, with no slash at its end. */
  publicUrl: string
  database: Database
  log: Logger
  door: Door
  /** What a limit by address counts a request to /mcp under. */
  countedAddressOf(incoming: Incoming): string
  credentials: Credentials
  admission: Admission
  ownership: Map<string, OwnershipCheck>
  links: FileLinks
  activity: Activity
  holds: HoldKeeper
  places: Places
  turns: Turns
  durations: Durations
  /** The `performance.now()` at which the instance was told to stop. */
  stoppingSince: number | undefined
  observers: ((report: RequestReport) => void)[]
}

export async function createRuntime(
  service: Service,
  deployment: Pick<Runtime, 'settings' | 'publicUrl' | 'database' | 'log'>,
): Promise<Runtime> {
  const { definition } = service
  const { database, settings, publicUrl } = deployment
  const handlers = handlersOf(service)
  const tools = gatherTools(service)
  await assertIsolated(database)
  const credentials = new Credentials(definition, database, publicUrl)
  const door = new Door(definition, settings, publicUrl, deployment.log)
  const places = new Places(definition.http)
  return {
    ...deployment,
    definition,
    handlers,
    tools,
    door,
    countedAddressOf: (incoming) => door.addressOf(incoming),
    credentials,
    admission: new Admission(definition, database, credentials),
    ownership: await prepareOwnershipChecks(definition, handlers, database),
    links: new FileLinks(await ensureSecret(database, 'file-links'), publicUrl),
    activity: new Activity(database),
    holds: new HoldKeeper(database, definition.credits?.holdGraceMs ?? 0),
    places,
    turns: new Turns(() => places.isContested),
    durations: new Durations(),
    stoppingSince: undefined,
    observers: [],
  }
}
