import { randomInt, randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { AMPLE, accountOf, idOf, keysOf, type Terms } from '../lib/seed.js'
import type { Attempt } from './client.js'
import type { Deployment } from './deployment.js'

/** The refusals that the load is built to meet, whatever the fault. */
export const EXPECTED_OUTCOMES = ['ok', 'rate_limited', 'low_balance', 'daily_limit']

const PAUSE_MS = 40
const RETRY_PAUSE_MS = 200
const UNCERTAIN = ['unavailable', 'no-answer', 'hung-up', 'still_running']

export function purchase(key: number, prepareMs: number, commitMs = 0): Attempt {
  return { key, tool: 'buy_note', args: { tag: randomUUID(), maxCredits: 3, prepareMs, commitMs } }
}

/** Clients of every kind, on accounts of their own so that each fault meets fresh balances. They run until stopped. */
export class Load {
  /** While set, half of the calls are abandoned partway. */
  hangsUp = false
  private running = true
  private readonly clients: Promise<void>[] = []

  constructor(private readonly deployment: Deployment) {}

  async start(): Promise<void> {
    const read = (key: number): Promise<unknown> =>
      this.send({ key, tool: 'get_note', args: { noteId: idOf('note', accountOf(key)) } })
    const echo = (key: number): Promise<unknown> => this.send({ key, tool: 'echo', args: { text: 'Hello' } })
    const write = (key: number): Promise<unknown> =>
      this.send({ key, tool: 'create_note', args: { tag: randomUUID(), commitMs: randomInt(80) } })
    const buy = (key: number): Promise<unknown> => this.send(purchase(key, randomInt(80), randomInt(80)))

    await this.addClients(AMPLE, [0, 1], read)
    await this.addClients(AMPLE, [0, 1, 2], write)
    await this.addClients(AMPLE, [0, 1, 2, 3], buy)
    await this.addClients(AMPLE, [0, 1, 2], (key) => this.buyOnce(key))
    // Several clients race for the last credits of a balance, of a daily limit, and for the last room in a window.
    await this.addClients({ ...AMPLE, credits: 10 }, [0, 1, 2, 3], buy)
    await this.addClients({ ...AMPLE, dailyCredits: 10 }, [0, 0, 0, 0], buy)
    await this.addClients({ ...AMPLE, plan: 'tight' }, [0, 0, 0], echo)
    await this.addClients({ ...AMPLE, plan: 'tight' }, [0, 1, 2], echo)
  }

  async stop(): Promise<void> {
    this.running = false
    await Promise.all(this.clients)
  }

  /** One account, and a client for each entry of `keys`, which says which of the account's keys it uses. */
  private async addClients(terms: Terms, keys: number[], act: (key: number) => Promise<unknown>): Promise<void> {
    const accountKeys = keysOf(await this.deployment.addAccount(terms), 1)
    const repeat = async (key: number): Promise<void> => {
      while (this.running) {
        await act(key)
        await sleep(PAUSE_MS)
      }
    }
    this.clients.push(...keys.map((index) => repeat(accountKeys[index] as number)))
  }

  /** Sends a purchase to two instances at once under one idempotency key, and again until it knows what came of it. */
  private async buyOnce(key: number): Promise<void> {
    const attempt = purchase(key, randomInt(80), randomInt(80))
    attempt.args.idempotencyKey = attempt.args.tag
    let [outcome] = await Promise.all([this.send(attempt), this.send(attempt)])
    while (this.running && UNCERTAIN.includes(outcome)) {
      await sleep(RETRY_PAUSE_MS)
      outcome = await this.send(attempt)
    }
  }

  private async send(attempt: Attempt): Promise<string> {
    const era = randomInt(2) ? 'modern' : 'legacy'
    const hangUpAfterMs = this.hangsUp && randomInt(2) ? randomInt(1, 120) : undefined
    return (await this.deployment.call({ ...attempt, era, hangUpAfterMs })).outcome
  }
}
