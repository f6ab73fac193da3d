import { randomInt, randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { AMPLE, accountOf, idOf, keysOf, type Terms } from '../lib/seed.js'
import type { Attempt } from './client.js'
import type { Deployment } from './deployment.js'

/** Who calls a service. */
export interface Clientele {
  join(load: Load): Promise<void>
  /** The outcomes that it is built to meet, whatever the fault. */
  meets: string[]
}

type Act = (key: number) => Promise<unknown>

const PAUSE_MS = 40
const RETRY_PAUSE_MS = 200
const UNCERTAIN = ['unavailable', 'no-answer', 'hung-up', 'still_running']

export function purchase(key: number, prepareMs: number, commitMs = 0): Attempt {
  return { key, tool: 'buy_note', args: { tag: randomUUID(), maxCredits: 3, prepareMs, commitMs } }
}

/** Clients on accounts of their own so that each fault meets fresh balances. They run until stopped. */
export class Load {
  /** While set, half of the calls are abandoned partway. */
  hangsUp = false
  private running = true
  private readonly clients: Promise<void>[] = []

  constructor(private readonly deployment: Deployment) {}

  async stop(): Promise<void> {
    this.running = false
    await Promise.all(this.clients)
  }

  /** One account, and a client for each entry of `keys`, which says which of the account's keys it uses. */
  async addClients(terms: Terms, keys: number[], act: Act): Promise<void> {
    const accountKeys = keysOf(await this.deployment.addAccount(terms), 1)
    for (const index of keys) this.addClient(accountKeys[index] as number, act)
  }

  addClient(key: number, act: Act): void {
    const repeat = async (): Promise<void> => {
      while (this.running) {
        await act(key)
        await sleep(PAUSE_MS)
      }
    }
    this.clients.push(repeat())
  }

  /** Sends a purchase to two instances at once under one idempotency key, and again until it knows what came of it. */
  async buyOnce(attempt: Attempt): Promise<void> {
    attempt.args.idempotencyKey = attempt.args.tag
    let [outcome] = await Promise.all([this.send(attempt), this.send(attempt)])
    while (this.running && UNCERTAIN.includes(outcome)) {
      await sleep(RETRY_PAUSE_MS)
      outcome = await this.send(attempt)
    }
  }

  async send(attempt: Attempt): Promise<string> {
    const era = randomInt(2) ? 'modern' : 'legacy'
    const hangUpAfterMs = this.hangsUp && randomInt(2) ? randomInt(1, 120) : undefined
    return (await this.deployment.call({ ...attempt, era, hangUpAfterMs })).outcome
  }
}

/** For the benchmark's service. */
export const NOTE_TAKERS: Clientele = {
  meets: ['ok', 'rate_limited', 'low_balance', 'daily_limit'],
  async join(load) {
    const read = (key: number): Promise<unknown> =>
      load.send({ key, tool: 'get_note', args: { noteId: idOf('note', accountOf(key)) } })
    const echo = (key: number): Promise<unknown> => load.send({ key, tool: 'echo', args: { text: 'Hello' } })
    const write = (key: number): Promise<unknown> =>
      load.send({ key, tool: 'create_note', args: { tag: randomUUID(), commitMs: randomInt(80) } })
    const buy = (key: number): Promise<unknown> => load.send(purchase(key, randomInt(80), randomInt(80)))

    await load.addClients(AMPLE, [0, 1], read)
    await load.addClients(AMPLE, [0, 1, 2], write)
    await load.addClients(AMPLE, [0, 1, 2, 3], buy)
    await load.addClients(AMPLE, [0, 1, 2], (key) => load.buyOnce(purchase(key, randomInt(80), randomInt(80))))
    // Several clients race for the last credits of a balance, of a daily limit, and for the last room in a window.
    await load.addClients({ ...AMPLE, credits: 10 }, [0, 1, 2, 3], buy)
    await load.addClients({ ...AMPLE, dailyCredits: 10 }, [0, 0, 0, 0], buy)
    await load.addClients({ ...AMPLE, plan: 'tight' }, [0, 0, 0], echo)
    await load.addClients({ ...AMPLE, plan: 'tight' }, [0, 1, 2], echo)
  },
}
