import { randomUUID } from 'node:crypto'
import type { RefusalStyle } from '../../definition/limits.js'
import type { Taken } from '../../store/give-back.js'
import type { Identity } from '../../store/identify.js'
import { grantedGroups, type RefusedCharge, type Verdict } from '../../store/verdicts.js'
import type { Challenges } from '../auth/challenge.js'
import { type Spender, spenderOf } from '../limits/buckets.js'
import type { Budget, Budgets, LimitCharge } from '../limits/budgets.js'
import { type LimitGauge, rateLimitHeaders } from '../limits/headers.js'
import type { Envelope, Message } from '../protocol/messages.js'
import type { Errand } from '../protocol/method.js'
import type { Refusal } from '../refusal.js'
import { gaugesFor } from './gauges.js'
import { lacksScope, missingScopes } from './scopes.js'
import type { TakenSeat } from './seats.js'

/** What a plan needs of the service. */
export interface AdmissionRules {
  budgets: Budgets
  challenges: Challenges
  missingScope: RefusalStyle
  rateLimitHeaders: boolean
}

export interface Decision {
  /** Refuses the whole request over HTTP. */
  refusal: Refusal | undefined
  /** Messages that are refused within a 200. */
  refusedMessages: Map<Message, Refusal> | undefined
  headers: Record<string, string> | undefined
  /** Limits that are not enforced, and that the request went past. `tool` is empty for one on traffic. */
  overLimits: { limit: string; tool: string }[] | undefined
  seats: TakenSeat[] | undefined
  /** The tools whose calls a refusal of the whole request is about. */
  toolsRefused(): string[]
  /** What an admitted call has used, if a limit on credits may yet refuse it. */
  takenFor(call: Message): Taken | undefined
}

const budgetsOf = ({ errand }: Message): readonly Budget[] => errand?.budgets ?? []
const answersOverHttp = ({ limit }: Budget): boolean => limit.refusal === 'http'

/** What a request will be charged if its caller is who this instance remembers, and what each outcome means. */
export class AdmissionPlan implements Decision {
  refusal: Refusal | undefined
  refusedMessages: Map<Message, Refusal> | undefined
  headers: Decision['headers']
  overLimits: Decision['overLimits']
  seats: Decision['seats']
  /** The gate, then a group for each call that has budgets of its own. */
  readonly groups: LimitCharge[][] = [[]]
  readonly gauges: LimitGauge[] | undefined
  wantsMoment = false
  private moment: number | undefined
  private readonly chargedCalls: Message[] = []
  private readonly spender: Spender
  /** Names the request in its seats, if it needs any. */
  private holder: string | undefined

  constructor(
    private readonly rules: AdmissionRules,
    private readonly envelope: Envelope,
    private readonly identity: Identity,
    address: string,
  ) {
    this.spender = spenderOf(identity, address)
    if (rules.rateLimitHeaders) this.gauges = gaugesFor(rules.budgets, envelope, identity, this.spender)
    this.refusal = envelope.refusal ?? this.checkScopes()
    if (!this.refusal) this.planAdmission()
    else if (this.refusal.code !== 'body_too_large' && !this.closedAmong(rules.budgets.ofTraffic))
      this.groups[0] = this.trafficCharges(1)
  }

  /** Applies what the store answered. */
  decide(verdict: Verdict): Decision {
    this.moment = verdict.moment
    if (verdict.refused.length > 0) this.applyRefusals(verdict.refused)
    if (verdict.exceeded || this.holder) this.noteGranted(verdict)
    if (this.gauges?.length) this.headers = rateLimitHeaders(this.gauges, verdict.readings ?? [])
    return this
  }

  toolsRefused(): string[] {
    const tools = this.envelope.messages.map(({ errand }) => errand).filter((errand) => errand !== undefined)
    const isForScope = this.refusal?.code === 'insufficient_scope'
    return tools.filter((tool) => !isForScope || missingScopes(tool, this.identity).length > 0).map(({ name }) => name)
  }

  takenFor(call: Message): Taken | undefined {
    const group = this.groups[this.chargedCalls.indexOf(call) + 1] ?? []
    const buckets = group.filter(({ holder }) => !holder).map(({ bucket }) => bucket)
    return this.moment === undefined || buckets.length === 0 ? undefined : { buckets, moment: this.moment }
  }

  private applyRefusals(refused: RefusedCharge[]): void {
    for (const [index, group] of this.groups.entries()) {
      const inGroup = refused.filter(({ charge }) => group.includes(charge as LimitCharge))
      if (inGroup.length === 0) continue
      const refusal = this.longestRefusal(inGroup)
      if (index > 0) this.refuse(this.chargedCalls[index - 1] as Message, refusal)
      else if (inGroup.some(({ charge }) => answersOverHttp((charge as LimitCharge).budget))) this.refusal = refusal
      else this.refuseEach(refusal)
    }
  }

  /** Of several full budgets, the one that reopens last: only its wait is long enough. */
  private longestRefusal(refused: RefusedCharge[]): Refusal {
    const longest = refused.reduce((a, b) => (b.waitMs > a.waitMs ? b : a))
    const { budget, terms } = longest.charge as LimitCharge
    return budget.fullRefusal(terms, this.identity.account.plan, longest)
  }

  private noteGranted(verdict: Verdict): void {
    const seats = new Map<string, TakenSeat>()
    for (const group of grantedGroups(this.groups, verdict)) {
      const call = this.chargedCalls[this.groups.indexOf(group) - 1]
      for (const charge of group) {
        const { budget, bucket, holder } = charge
        if (verdict.exceeded?.includes(charge)) {
          this.overLimits = [...(this.overLimits ?? []), { limit: budget.limit.name, tool: call?.errand?.name ?? '' }]
        }
        if (!holder || !call) continue
        seats.set(bucket.id, { seat: { accountId: this.spender.accountId, bucketId: bucket.id, holder }, until: call })
      }
    }
    if (seats.size > 0) this.seats = [...seats.values()]
  }

  private refuse(message: Message, refusal: Refusal): void {
    this.refusedMessages ??= new Map()
    this.refusedMessages.set(message, refusal)
  }

  private refuseEach(refusal: Refusal): void {
    for (const message of this.envelope.messages) this.refuse(message, refusal)
  }

  private checkScopes(): Refusal | undefined {
    const { challenges, missingScope } = this.rules
    const { identity } = this
    if (!lacksScope(this.envelope, identity)) return undefined
    const lacking = this.envelope.messages.filter(({ errand }) => errand && missingScopes(errand, identity).length > 0)
    const missingFor = ({ errand }: Message): string[] => missingScopes(errand as Errand, identity)
    const [first] = lacking
    if (first && missingScope === 'http') {
      return challenges.missingScope(first.errand as Errand, [...new Set(lacking.flatMap(missingFor))], identity)
    }
    for (const message of lacking) {
      this.refuse(message, challenges.missingScope(message.errand as Errand, missingFor(message), identity))
    }
    return undefined
  }

  /** A limit that is 0 for this account. */
  private closedAmong(budgets: readonly Budget[]): Budget | undefined {
    return budgets.find((budget) => !budget.isSoft && budget.termsFor(this.identity).max === 0)
  }

  private notInPlan(budget: Budget): Refusal {
    const terms = budget.termsFor(this.identity)
    const phrase = terms.isOwn ? 'closedForAccount' : undefined
    return budget.refusal('not_in_plan', terms, this.identity.account.plan, { phrase })
  }

  private addCharge(charges: LimitCharge[], budget: Budget, need: number, take: number): void {
    const { counts } = budget.limit
    const charge = counts !== 'credits' && budget.charge(this.spender, budget.termsFor(this.identity), need, take)
    if (!charge) return
    if (counts === 'running') charge.holder = this.holder ??= randomUUID()
    charges.push(charge)
  }

  private trafficCharges(messages: number): LimitCharge[] {
    const charges: LimitCharge[] = []
    for (const budget of this.rules.budgets.ofTraffic) {
      const count = budget.limit.counts === 'requests' ? 1 : messages
      this.addCharge(charges, budget, count, count)
    }
    return charges
  }

  private planAdmission(): void {
    const closed = this.closedAmong(this.rules.budgets.ofTraffic)
    if (closed) {
      if (answersOverHttp(closed)) this.refusal = this.notInPlan(closed)
      else this.refuseEach(this.notInPlan(closed))
      return
    }
    const calls = this.callsWithinPlan()
    if (this.refusal) return

    const gate = this.trafficCharges(this.envelope.messages.length)
    if (calls.length > 0) this.addRoomForCalls(gate, calls)
    const oversized = gate.find(({ need, max, isSoft }) => need > max && !isSoft)
    if (oversized) {
      this.refusal = oversized.budget.oversizedBatchRefusal(oversized.terms, this.identity.account.plan)
      return
    }
    this.groups[0] = gate
    for (const call of calls) {
      const group: LimitCharge[] = []
      for (const budget of budgetsOf(call)) this.addCharge(group, budget, 1, 1)
      this.wantsMoment ||= group.length > 0 && budgetsOf(call).some(({ limit }) => limit.counts === 'credits')
      this.groups.push(group)
      this.chargedCalls.push(call)
    }
  }

  /** The calls that have budgets and may try them. Those that the plan leaves out are refused here. */
  private callsWithinPlan(): Message[] {
    return this.envelope.messages.filter((call) => {
      if (budgetsOf(call).length === 0 || this.refusedMessages?.has(call)) return false
      const closed = this.closedAmong(budgetsOf(call))
      if (closed && answersOverHttp(closed)) this.refusal ??= this.notInPlan(closed)
      else if (closed) this.refuse(call, this.notInPlan(closed))
      return !closed
    })
  }

  /** A call limit that answers 429 must have room for the whole request, but is used only by the calls that run. */
  private addRoomForCalls(gate: LimitCharge[], calls: Message[]): void {
    const needs = new Map<Budget, number>()
    for (const call of calls) {
      for (const budget of budgetsOf(call)) {
        if (!answersOverHttp(budget) || budget.isSoft) continue
        // A batch's calls run in turn, so they share a seat.
        needs.set(budget, budget.limit.counts === 'running' ? 1 : (needs.get(budget) ?? 0) + 1)
      }
    }
    for (const [budget, need] of needs) this.addCharge(gate, budget, need, 0)
  }
}
