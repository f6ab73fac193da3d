import type { IncomingHttpHeaders } from 'node:http'
import type { ToolRule } from '../../definition/definition.js'
import { fill } from '../../definition/fill.js'
import { formatPointer, isObject } from '../../definition/json.js'
import type { UpstreamRule } from '../../definition/upstreams.js'
import type { Challenges } from '../auth/challenge.js'
import type { Logger } from '../log.js'
import { Refusal } from '../refusal.js'
import { fence } from '../untrusted.js'
import type { Caller, Failure, Trip } from './answer.js'

/** All that the wording of one tool's failures depends on. */
export interface Setting {
  tool: string
  rule: ToolRule
  upstream: UpstreamRule
  /** The ids that the upstream answers for. */
  ownedIds: ToolRule['ids']
  /** Whether a 401 can only be meant for the caller's own token. */
  sendsOnlyCallersToken: boolean
  /** What the environment gave, which a message of the upstream might repeat. */
  secrets: readonly string[]
  phrases: Record<string, string>
  challenges: Pick<Challenges, 'deadCredential'>
  overloaded: Refusal
  log: Logger
}

type Status = Extract<Failure, { kind: 'status' }>

/** A gateway's word that it got no reply, and not the upstream's that it failed. */
const LOST_REPLY = [502, 504]
const LONGEST_MESSAGE = 2000
const LONGEST_WAIT_MS = 24 * 60 * 60 * 1000
const MESSAGE_FIELDS = /^(message|msg|errors?|error_?(description|message|code)|details?|title|reason|code)$/i
/** No change of arguments would help. */
const NOT_THE_CALLERS = [401, 405, 406, 407, 415, 421, 426]

/** Seconds or a date, as RFC 9110 has it. */
function waitIn({ 'retry-after': value = '' }: IncomingHttpHeaders): number | undefined {
  const waitMs = /^\d+(\.\d+)?$/.test(value)
    ? Number(value) * 1000
    : /^[A-Z]/.test(value) && Date.parse(value) - Date.now()
  return waitMs === false || Number.isNaN(waitMs) ? undefined : Math.min(waitMs, LONGEST_WAIT_MS)
}

/** Of a JSON error, the fields that say what was wrong, and not such ones as a stack. */
function messageIn({ status, text }: Status): string {
  try {
    const body: unknown = JSON.parse(text)
    const told = isObject(body) ? Object.entries(body).filter(([name]) => MESSAGE_FIELDS.test(name)) : []
    const [, first] = told[0] ?? []
    if (told.length === 1 && typeof first === 'string') return first
    return JSON.stringify(told.length > 0 ? Object.fromEntries(told) : body)
  } catch {
    return text.trim() || `HTTP ${status}`
  }
}

/** Words why one call failed, and tells the operator what is theirs to mend. */
export class Verdict {
  constructor(
    private readonly setting: Setting,
    private readonly caller: Caller,
    private readonly trip: Trip,
  ) {}

  of(failure: Failure): Refusal {
    const { upstream, rule } = this.setting
    switch (failure.kind) {
      case 'status':
        return this.hasActed ? this.unreadable(`Its redirect led to ${failure.status}.`) : this.ofStatus(failure)
      case 'refused':
        return this.refused(failure.message)
      case 'unreachable':
        return this.hasActed ? this.unreadable(failure.reason) : this.unavailable(failure.reason)
      case 'unreadable':
        return this.trip.effect === 'done' ? this.unreadable(failure.reason) : this.unavailable(failure.reason)
      case 'misconfigured':
        if (this.hasActed) return this.unreadable(failure.reason)
        return this.mayHaveActed ? this.unavailable(failure.reason) : this.misconfigured(failure.reason)
      case 'too-large':
        if (rule.kind === 'acting') return this.of({ kind: 'unreadable', reason: 'It is over maxReplyBytes.' })
        return new Refusal('upstream_too_large', { values: { maxReplyBytes: upstream.maxReplyBytes } })
      case 'no-room':
        return this.setting.overloaded
      case 'unnamed-caller':
        return new Refusal('missing_identity', { values: { value: failure.value } })
      case 'unsafe-argument':
        return this.ofArgument(failure.field, failure.phrase)
    }
  }

  private get hasActed(): boolean {
    return this.setting.rule.kind === 'acting' && this.trip.effect === 'done'
  }

  private get mayHaveActed(): boolean {
    return this.setting.rule.kind === 'acting' && this.trip.effect !== 'none'
  }

  private ofStatus(failure: Status): Refusal {
    const { upstream, ownedIds, rule, sendsOnlyCallersToken, challenges } = this.setting
    const { status } = failure
    const waitMs = waitIn(failure.headers)
    // A proxy also says 503 when its server died under the request, but then names no wait.
    const wasTurnedAway = (status >= 400 && status < 500) || (status === 503 && waitMs !== undefined)
    if (wasTurnedAway) this.trip.effect = 'none'

    if (status === 429) return new Refusal('upstream_limited', { waitMs: waitMs ?? upstream.retryAfterMs })
    if (status < 400 || status >= 500 || status === 408)
      return this.unavailable(`It answered ${status}.`, waitMs, !LOST_REPLY.includes(status))
    if (status === 401 && sendsOnlyCallersToken) return challenges.deadCredential({ reason: 'rejected_upstream' })
    if (status === 401)
      return this.misconfigured("It answered 401, so it does not accept this service's own credential.")
    if (NOT_THE_CALLERS.includes(status)) return this.misconfigured(`It answered ${status}.`)
    // Where the call names no thing, it is the address or something else that is missing, and the message may say what.
    const namesThing =
      rule.ids.length > 0 ||
      (rule.upstream?.kind === 'rest' && rule.upstream.placements.some((one) => one.in === 'path'))
    if (status === 404 && !namesThing)
      this.tell('warn', 'upstream has no such path', 'It answered 404 to a call that names no id.')
    if (status === 403 ? ownedIds.length > 0 : namesThing && (status === 404 || status === 410)) {
      return new Refusal('not_found', {
        values: { resource: (ownedIds.at(-1) ?? rule.ids.at(-1))?.resource ?? 'item' },
      })
    }
    return this.refused(messageIn(failure))
  }

  /** An id that cannot even be sent is as unknown as any other. */
  private ofArgument(field: string, phrase: string): Refusal {
    const { ownedIds, phrases, tool } = this.setting
    const id = ownedIds.find(({ pointer }) => pointer === formatPointer([field]))
    if (id) return new Refusal('not_found', { values: { resource: id.resource } })
    const name = /^[\w.-]{1,64}$/.test(field) ? field : (phrases.arguments as string)
    return new Refusal('invalid_arguments', { values: { problems: fill(phrases[phrase], { field: name }), tool } })
  }

  private refused(message: string): Refusal {
    const secrets = [...this.setting.secrets, this.caller.credential ?? []].flat()
    const cleaned = secrets.reduce((text, secret) => text.replaceAll(secret, '[hidden]'), message)
    return new Refusal('upstream_refused', {
      values: { message: fence(cleaned.slice(0, LONGEST_MESSAGE).toWellFormed()) },
    })
  }

  /** `hasFailed` says that the upstream itself reported a failure, so its work is not still going on. */
  private unavailable(reason: string, waitMs = this.setting.upstream.retryAfterMs, hasFailed = false): Refusal {
    const mayHaveHappened = this.mayHaveActed
    this.tell('warn', mayHaveHappened ? 'upstream outcome unknown' : 'upstream unavailable', reason)
    return new Refusal('upstream_unavailable', {
      waitMs,
      mayHaveHappened,
      leavesEffects: mayHaveHappened && !hasFailed,
    })
  }

  private misconfigured(reason: string): Refusal {
    this.tell('error', 'upstream misconfigured', reason)
    return new Refusal('upstream_misconfigured', { values: { requestId: this.caller.requestId } })
  }

  private unreadable(reason: string): Refusal {
    this.tell('error', 'upstream reply not passed on', reason)
    return new Refusal('upstream_unreadable', {
      values: { requestId: this.caller.requestId },
      leavesEffects: this.hasActed,
    })
  }

  private tell(level: 'warn' | 'error', message: string, reason: string): void {
    const { log, tool, rule } = this.setting
    log[level]({ requestId: this.caller.requestId, tool, upstream: rule.upstream?.name, reason }, message)
  }
}
