import { LRUCache } from 'lru-cache'
import { dailyDefaultOf } from '../../../definition/credits.js'
import type { Definition } from '../../../definition/definition.js'
import type { Database } from '../../../store/database.js'
import { type Denial, UNKNOWN_TOKEN } from '../../../store/denials.js'
import { expireServiceToken, recordServiceToken, type Vouched } from '../../../store/service-tokens.js'
import { outageRefusal, Refusal } from '../../refusal.js'
import type { OpenAccount } from '../authenticator.js'
import type { Ask } from './ask.js'
import { Flights } from './flights.js'
import { Lane } from './lane.js'

/** For each lane of each instance. */
export const LOOK_UPS = { atOnce: 16, burst: 100, perSecond: 20 }
const LONGEST_REFUSAL_MS = 5000
const MOST_REMEMBERED = 20_000

export interface KeyStoreParts {
  definition: Definition
  database: Database
  ask: Ask
  openAccount: OpenAccount
}

export interface Question {
  token: string
  /** Under which the token is stored. */
  hash: string
  /** Whose turn it takes. */
  address: string
  /** The service has accepted it before, on any instance, and nothing has ended it since. */
  isKnown: boolean
}

export interface Belief {
  user: string | null
  /** By `performance.now()`. */
  until: number
}

/** A `Refusal` is a 503, and is never remembered. */
type Verdict = Belief | Denial | Refusal

/** Stands between callers and the service's key store: remembers its answers, and bounds how often it is asked. */
export class KeyStore {
  private readonly beliefs = new LRUCache<string, Belief>({ max: MOST_REMEMBERED })
  /** Apart from the beliefs, which a flood must not push out. */
  private readonly refusals: LRUCache<string, Denial>
  private readonly flights = new Flights<Verdict>()
  private readonly known: Lane
  private readonly strangers: Lane

  constructor(private readonly parts: KeyStoreParts) {
    const { auth, http } = parts.definition
    this.refusals = new LRUCache({ max: MOST_REMEMBERED, ttl: Math.min(auth.recheckMs, LONGEST_REFUSAL_MS) })
    // A request that waits here holds one of the instance's places, and most of those must stay free.
    const rules = {
      ...LOOK_UPS,
      atOnce: Math.min(LOOK_UPS.atOnce, Math.ceil(http.maxInFlight / 8)),
      mostWaiting: Math.ceil(http.maxInFlight / 4),
      patienceMs: http.storeTimeoutMs,
    }
    this.known = new Lane(rules)
    this.strangers = new Lane(rules)
  }

  async verdictOn(question: Question): Promise<Verdict> {
    const { hash, isKnown } = question
    const belief = this.beliefs.get(hash)
    if (isKnown && belief && performance.now() < belief.until) return belief
    const denial = isKnown ? undefined : this.refusals.get(hash)
    return denial ?? this.flights.share(hash, () => this.askInTurn(question))
  }

  private async askInTurn(question: Question): Promise<Verdict> {
    const { hash, address, isKnown } = question
    const lane = isKnown ? this.known : this.strangers
    // The customers' tokens take turns one by one, since many may come through one address.
    if (!(await lane.enter(isKnown ? hash : address))) return outageRefusal('overloaded', this.parts.definition)
    let belief: Belief | undefined
    try {
      const verdict = await this.ask(question)
      if ('reason' in verdict) this.refusals.set(hash, verdict)
      else if (!(verdict instanceof Refusal)) belief = verdict
      return verdict
    } finally {
      this.beliefs.set(hash, belief)
      lane.leave(belief !== undefined)
    }
  }

  private async ask({ token, hash, isKnown }: Question): Promise<Verdict> {
    const { definition, database, ask } = this.parts
    // From the question, since the answer may be as old as that.
    const until = performance.now() + definition.auth.recheckMs
    const vouched = await ask(token)
    if (vouched instanceof Refusal) return vouched
    if (vouched) return (await this.record(hash, vouched)) ?? { user: vouched.user, until }
    if (isKnown) await expireServiceToken(database, hash)
    return { reason: 'rejected' }
  }

  /** Null if the token works. */
  private async record(hash: string, vouched: Vouched): Promise<Denial | null> {
    const { definition, database, openAccount } = this.parts
    const dailyLimit = dailyDefaultOf(definition)
    const first = await recordServiceToken(database, hash, vouched, dailyLimit)
    if (first.hasAccount) return first.denial
    await openAccount({ externalId: vouched.externalId, name: vouched.accountName, plan: vouched.plan })
    const second = await recordServiceToken(database, hash, vouched, dailyLimit)
    return second.hasAccount ? second.denial : UNKNOWN_TOKEN
  }
}
