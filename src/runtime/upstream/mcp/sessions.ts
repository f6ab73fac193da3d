import { setTimeout as sleep } from 'node:timers/promises'
import type { SessionRule } from '../../../definition/upstreams.js'
import type { Channel } from './channel.js'
import { ERRAND_MS } from './wire.js'

export interface Session {
  key: string
  channel: Promise<Channel>
  calls: number
  idle?: NodeJS.Timeout
}

/** A timer that is set for longer fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1

/** The open sessions with one server. One that is given up is ended when its last call has left. */
export class Sessions {
  /** In the order of their last use. */
  private readonly byKey = new Map<string, Session>()
  private readonly unended = new Set<Session>()
  private readonly endings = new Set<Promise<void>>()

  constructor(private readonly rule: SessionRule) {}

  /** The handshake belongs to no call, so each that waits for it may leave without harming the others. */
  enter(key: string, open: () => Promise<Channel>): Session {
    const session = this.byKey.get(key) ?? this.start(key, open())
    clearTimeout(session.idle)
    session.calls++
    this.byKey.delete(key)
    this.byKey.set(key, session)
    if (this.byKey.size > this.rule.max) this.giveUp(this.leastNeeded())
    return session
  }

  leave(session: Session): void {
    if (--session.calls > 0) return
    if (this.byKey.get(session.key) !== session) this.end(session)
    else session.idle = setTimeout(() => this.giveUp(session), Math.min(this.rule.idleMs, LONGEST_TIMER_MS)).unref()
  }

  /** The next call with its key opens another. */
  giveUp(session: Session): void {
    if (this.byKey.get(session.key) === session) this.byKey.delete(session.key)
    if (session.calls === 0) this.end(session)
  }

  async close(): Promise<void> {
    this.byKey.clear()
    for (const session of this.unended) this.end(session)
    await Promise.race([Promise.all(this.endings), sleep(ERRAND_MS, undefined, { ref: false })])
  }

  private start(key: string, channel: Promise<Channel>): Session {
    const session = { key, channel, calls: 0 }
    this.unended.add(session)
    channel.catch(() => this.giveUp(session))
    return session
  }

  /** The longest idle, or the oldest if all are in use. */
  private leastNeeded(): Session {
    for (const session of this.byKey.values()) if (session.calls === 0) return session
    return this.byKey.values().next().value as Session
  }

  private end(session: Session): void {
    clearTimeout(session.idle)
    if (!this.unended.delete(session)) return
    const ending = session.channel.then(
      (channel) => channel.end(),
      () => {},
    )
    this.endings.add(ending)
    ending.then(() => this.endings.delete(ending))
  }
}
