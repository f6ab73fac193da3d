import { setTimeout as sleep } from 'node:timers/promises'
import { assertCurrentFormat } from '../runtime/format.js'
import type { Service } from '../runtime/service.js'
import { type Options, readSettings, type Settings } from '../runtime/settings.js'
import { sendOverChannel } from './channel.js'
import { embeddedDirectory, inUse, LOCK_PATIENCE_MS, LOCK_POLL_MS, tryOpenStore } from './open.js'
import {
  type AllOperations,
  createOperations,
  forwardOperations,
  type OperationCall,
  type Operations,
  perform,
} from './operations.js'
import type { Store } from './store.js'

export interface Connection extends Operations {
  close(): Promise<void>
}

export type ConnectOptions = Options<Pick<Settings, 'databaseUrl' | 'dataDir'>>

/** An idle connection lets go of the embedded database after this long, so that a server can start. */
const LINGER_MS = 1000

/** Opens the database when it is first needed. While a server has the embedded one, calls go through that server. */
class LazyStore {
  private opening: Promise<Store | undefined> | undefined
  private closing: Promise<void> = Promise.resolve()
  private running = 0
  private idleTimer: NodeJS.Timeout | undefined

  constructor(
    private readonly service: Service,
    private readonly settings: Settings,
  ) {}

  async dispatch(call: OperationCall): Promise<unknown> {
    clearTimeout(this.idleTimer)
    this.running++
    try {
      return await this.reach(call)
    } finally {
      this.running--
      if (this.running === 0 && this.settings.databaseUrl === null) {
        this.idleTimer = setTimeout(() => this.close().catch(() => {}), LINGER_MS)
      }
    }
  }

  close(): Promise<void> {
    clearTimeout(this.idleTimer)
    const { opening } = this
    this.opening = undefined
    if (opening) this.closing = opening.then((store) => store?.database.close())
    return this.closing
  }

  private async reach(call: OperationCall): Promise<unknown> {
    const directory = embeddedDirectory(this.service, this.settings)
    const giveUpAt = Date.now() + LOCK_PATIENCE_MS
    while (Date.now() < giveUpAt) {
      const store = await this.open()
      if (store) return perform(createOperations(store), call)
      const answer = await sendOverChannel(directory, call)
      if (answer) return answer.result
      await sleep(LOCK_POLL_MS)
    }
    throw inUse(directory)
  }

  private async open(): Promise<Store | undefined> {
    this.opening ??= tryOpenStore(this.service, this.settings)
    const { opening } = this
    let store: Store | undefined
    try {
      store = await opening
      return store
    } finally {
      if (!store && this.opening === opening) this.opening = undefined
    }
  }
}

export function connectAll(service: Service, options: ConnectOptions = {}): Connection & AllOperations {
  assertCurrentFormat(service)
  const store = new LazyStore(service, readSettings(options))
  return { ...forwardOperations((call) => store.dispatch(call)), close: () => store.close() }
}

/** The accounts, credits and keys of a service, for the operator's own app. It connects at the first call. */
export function connect(service: Service, options?: ConnectOptions): Connection {
  const { fixtures: _internal, ...connection } = connectAll(service, options)
  return connection
}
