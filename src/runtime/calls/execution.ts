import { setTimeout as sleep } from 'node:timers/promises'
import type { Definition } from '../../definition/definition.js'
import type { JsonObject } from '../../definition/json.js'
import { allowanceRuleOf } from '../../store/allowance.js'
import type { Statement } from '../../store/connection.js'
import type { Database } from '../../store/database.js'
import { isUnavailable } from '../../store/errors.js'
import { type CallRecord, readCreditStatus } from '../../store/holds.js'
import { Session } from '../../store/session.js'
import type { Durations } from '../fairness/durations.js'
import type { Turns } from '../fairness/turns.js'
import { filesFor } from '../files/context.js'
import type { FileLinks } from '../files/links.js'
import { refuserFor } from '../handler-refusals.js'
import type { Budget } from '../limits/budgets.js'
import type { Asking } from '../protocol/method.js'
import { outageRefusal, Refused } from '../refusal.js'
import type { ContentBlock, Context, Sql } from '../service.js'
import type { Tool } from '../tools.js'
import { type ToolResult, toolResult } from './result.js'

export interface Call extends Omit<Asking, 'params' | 'revision'> {
  tool: Tool
  input: JsonObject
  /** The limits on credits that count this tool. */
  spendingLimits: readonly Budget[]
}

/** What every call works with. */
export interface Means {
  definition: Definition
  database: Database
  links: FileLinks
  turns: Turns
  durations: Durations
}

export class Cancelled extends Error {}

export function recordOf({ identity, requestId, tool }: Call): CallRecord {
  return { accountId: identity.account.id, keyId: identity.keyId, user: identity.user, requestId, tool: tool.name }
}

const EXECUTION = Symbol('execution')
type HasExecution = { [EXECUTION]: Execution }

/** Every context shares its getters: V8 would keep getters of its own, and all that they reach, until a full collection. */
function onDemand(make: (execution: Execution) => unknown): PropertyDescriptor {
  return {
    enumerable: true,
    get(this: HasExecution): unknown {
      return make(this[EXECUTION])
    },
  }
}

const SIGNAL = onDemand((execution) => execution.signal())
const FILES = onDemand(({ means, session }) => filesFor(means.definition.files, means.links, session))

/** One call: its context, its use of the database, and the one deadline that covers it from its first wait to its commit. */
export class Execution {
  readonly session: Session
  readonly context: Context<Record<string, never>>
  private readonly timer: NodeJS.Timeout
  private readonly stopListening: (() => void) | undefined
  private readonly attached: ContentBlock[] = []
  private lastProgress = Number.NEGATIVE_INFINITY
  private hasPrepared = false
  private controller: AbortController | undefined
  private abortedBy: Error | undefined
  private work: Promise<unknown> | undefined
  private interrupt: ((reason: Error) => void) | undefined

  constructor(
    readonly means: Means,
    readonly call: Call,
  ) {
    const { timeoutMs } = call.tool.rule
    const { account, user } = call.identity
    this.session = new Session(means.database, { accountId: account.id, user }, timeoutMs, account.id, this.afterWait)
    this.context = this.createContext()
    this.timer = setTimeout(this.timeOut, timeoutMs)
    // An upstream would go on without us, and the retry must find the result.
    const outlivesClient = call.tool.rule.upstream && typeof call.input.idempotencyKey === 'string'
    if (call.cancelledBy?.isGone) this.cancel()
    else if (!outlivesClient) this.stopListening = call.cancelledBy?.whenGone(this.cancel)
  }

  /** Runs the service's code, and stops waiting for it at the timeout or a cancellation. */
  within<T>(work: () => Promise<T>): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      if (this.abortedBy) return reject(this.abortedBy)
      this.interrupt = reject
      this.work = work().then((result) => {
        // Code that blocks keeps the timer from firing.
        if (this.session.msLeft < 0) this.timeOut()
        resolve(result)
      }, reject)
    })
  }

  /** Waits for a write of Lintel's even past the deadline. That cancels it, but only its outcome says if it was in time. */
  async outcomeOf<T>(write: Promise<T>): Promise<T> {
    try {
      return await write
    } catch (error) {
      throw isUnavailable(error) ? error : (this.abortedBy ?? error)
    }
  }

  commit<Shape extends object>(last: Statement<Shape>): Promise<Shape[]> {
    return this.outcomeOf(this.session.commit(last))
  }

  /** `prepare`, then `commit`, then the output check. Nothing is committed yet. */
  async produce(extras?: object): Promise<ToolResult> {
    const { tool, input } = this.call
    Object.assign(this.context, extras)
    const prepared = tool.stages.prepare && (await tool.stages.prepare(input, this.context))
    if (this.abortedBy) throw this.abortedBy
    if (tool.rule.kind === 'acting') {
      this.hasPrepared = tool.stages.prepare !== undefined
      this.session.allowWrites()
    }
    const output = await tool.stages.commit(input, this.context, prepared)
    const turn = this.means.turns.resume(this.call.identity.account.id)
    if (turn) await turn
    if (this.abortedBy) throw this.abortedBy
    return toolResult(tool, output, this.attached, this.means.definition)
  }

  end(): void {
    const { begunAt } = this.session
    if (begunAt !== undefined) this.means.durations.record(this.call.tool, performance.now() - begunAt)
    clearTimeout(this.timer)
    this.stopListening?.()
    this.lastProgress = Number.POSITIVE_INFINITY
    this.session.close()
  }

  /** `overloaded` says that nothing was run, which is not so of a call whose `prepare` has done its work. */
  private giveUpWaiting(): void {
    this.abort(
      this.hasPrepared
        ? new Error('No connection to the database came free in time.')
        : new Refused(outageRefusal('overloaded', this.means.definition)),
    )
  }

  private readonly timeOut = (): void => {
    if (this.session.awaitsConnection) this.giveUpWaiting()
    else
      this.abort(
        new Error(
          `The ${this.call.tool.rule.upstream ? 'call' : 'handler'} overran its ${this.call.tool.rule.timeoutMs} ms.`,
        ),
      )
  }

  /** A call leaves the connection to the next if it would overrun, or if there is no room left for what it reads. */
  private readonly afterWait = async (): Promise<void> => {
    const { session } = this
    const { tool, place } = this.call
    // Rows that were read before become results first, or they would pile up uncounted.
    if (tool.rule.kind === 'reading') await this.means.turns.take(place.owner)
    const isTooLate = session.begunAt === undefined && !this.means.durations.isEnough(tool, session.msLeft)
    if (isTooLate || (tool.rule.kind === 'reading' && !place.hasRoomFor('replies'))) this.giveUpWaiting()
  }

  private readonly cancel = (): void => {
    const { work, call, session } = this
    if (work) call.onAbandoned?.(Promise.race([work, sleep(session.msLeft, undefined, { ref: false })]))
    this.abort(new Cancelled('The client hung up.'))
  }

  private abort(reason: Error): void {
    this.abortedBy ??= reason
    this.interrupt?.(this.abortedBy)
    this.session.close()
    this.controller?.abort(this.abortedBy)
  }

  /** Made on demand: most handlers never look at it, and it is not cheap. */
  signal(): AbortSignal {
    this.controller ??= new AbortController()
    if (this.abortedBy) this.controller.abort(this.abortedBy)
    return this.controller.signal
  }

  private createContext(): Execution['context'] {
    const { call, session } = this
    const { account, user, keyId, scopes } = call.identity
    const context: Omit<Execution['context'], 'signal' | 'files'> & HasExecution = {
      [EXECUTION]: this,
      account,
      user,
      key: { id: keyId, scopes },
      credential: call.identity.credential ?? null,
      anonymous: call.identity.isAnonymous === true,
      requestId: call.requestId,
      sql: session.sql as Sql,
      refuse: refuserFor(call.tool.rule.errors),
      credits: () => readCreditStatus(session, recordOf(call), allowanceRuleOf(this.means.definition)),
      attach: (...blocks) => void this.attached.push(...blocks),
      progress: (progress, total, message) => {
        // The protocol wants progress to rise, and to stop once the call is answered.
        if (!Number.isFinite(progress) || progress <= this.lastProgress) return
        this.lastProgress = progress
        call.onProgress?.({ progress, total, message })
      },
    }
    Object.defineProperty(context, 'signal', SIGNAL)
    return Object.defineProperty(context, 'files', FILES) as unknown as Execution['context']
  }
}
