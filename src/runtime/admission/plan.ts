import type { RefusalStyle } from '../../definition/limits.js'
import type { RefusedCharge } from '../../store/admit.js'
import type { Identity } from '../../store/identify.js'
import type { Challenges } from '../auth/challenge.js'
import type { Spender } from '../limits/buckets.js'
import type { Budget, Budgets, LimitCharge } from '../limits/budgets.js'
import type { Envelope, Message } from '../protocol/messages.js'
import type { Errand } from '../protocol/method.js'
import type { Refusal } from '../refusal.js'

/** What a plan needs of the service. */
export interface AdmissionRules {
  budgets: Budgets
  challenges: Challenges
  missingScope: RefusalStyle
}

export interface Decision {
  /** Refuses the whole request over HTTP. */
  refusal: Refusal | undefined
  /** Messages that are refused within a 200. */
  refusedMessages: Map<Message, Refusal> | undefined
  /** The tools whose calls a refusal of the whole request is about. */
  toolsRefused(): string[]
}

function isMet({ satisfiedBy }: Errand['needs'][number], { scopes }: Identity): boolean {
  return satisfiedBy.some((scope) => scopes.includes(scope))
}

function missingScopes({ needs }: Errand, identity: Identity): string[] {
  return needs.filter((need) => !isMet(need, identity)).map((need) => need.scope)
}

const budgetsOf = ({ errand }: Message): readonly Budget[] => errand?.budgets ?? []

export function lacksScope({ messages }: Envelope, identity: Identity): boolean {
  return messages.some(({ errand }) => errand?.needs.some((need) => !isMet(need, identity)))
}

/** Whether the request asks for something that an anonymous caller may not do. */
export function needsSignIn(envelope: Envelope, anonymous: Identity): boolean {
  return lacksScope(envelope, anonymous) || envelope.messages.some(({ errand }) => errand?.needsAccount)
}

/** Of several full budgets, the one that reopens last: only its wait is long enough. */
function longestRefusal(refused: RefusedCharge[]): Refusal {
  const longest = refused.reduce((a, b) => (b.waitMs > a.waitMs ? b : a))
  const { budget, max } = longest.charge as LimitCharge
  return budget.refusal(max, longest)
}

/** What a request will be charged if its caller is who this instance remembers, and what each outcome means. */
export class AdmissionPlan implements Decision {
  refusal: Refusal | undefined
  refusedMessages: Map<Message, Refusal> | undefined
  /** The gate, then a group for each call that has budgets of its own. */
  readonly groups: LimitCharge[][] = [[]]
  private readonly chargedCalls: Message[] = []
  private readonly spender: Spender

  constructor(
    private readonly rules: AdmissionRules,
    private readonly envelope: Envelope,
    private readonly identity: Identity,
    address: string,
  ) {
    // Those who pay share no budget with the anonymous callers at their address.
    const counted = identity.isAnonymous ? `anonymous@${address}` : address
    this.spender = { accountId: identity.account.id, user: identity.user, keyId: identity.keyId, address: counted }
    this.refusal = envelope.refusal ?? this.checkScopes()
    if (!this.refusal) this.planAdmission()
    else if (this.refusal.code !== 'body_too_large') this.groups[0] = this.messageCharges(1)
  }

  /** Applies what the store refused. */
  decide(refused: RefusedCharge[]): Decision {
    if (refused.length === 0) return this
    for (const [index, group] of this.groups.entries()) {
      const inGroup = refused.filter(({ charge }) => group.includes(charge as LimitCharge))
      if (inGroup.length === 0) continue
      const refusal = longestRefusal(inGroup)
      if (index > 0) this.refuse(this.chargedCalls[index - 1] as Message, refusal)
      else if (inGroup.some(({ charge }) => (charge as LimitCharge).budget.limit.refusal === 'http'))
        this.refusal = refusal
      else for (const message of this.envelope.messages) this.refuse(message, refusal)
    }
    return this
  }

  toolsRefused(): string[] {
    const tools = this.envelope.messages.flatMap(({ errand }) => errand ?? [])
    const isForScope = this.refusal?.code === 'insufficient_scope'
    return tools.filter((tool) => !isForScope || missingScopes(tool, this.identity).length > 0).map(({ name }) => name)
  }

  private refuse(message: Message, refusal: Refusal): void {
    this.refusedMessages ??= new Map()
    this.refusedMessages.set(message, refusal)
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

  private charge(budget: Budget, need: number, take: number): LimitCharge {
    return budget.charge(this.spender, this.identity.account.plan, need, take)
  }

  private messageCharges(count: number): LimitCharge[] {
    return this.rules.budgets.ofMessages.map((budget) => this.charge(budget, count, count))
  }

  private planAdmission(): void {
    const { messages } = this.envelope
    const calls = messages.filter((call) => budgetsOf(call).length > 0 && !this.refusedMessages?.has(call))
    const gate = this.messageCharges(messages.length)
    if (calls.length > 0) this.refusal = this.addRoomForCalls(gate, calls)
    if (this.refusal) return

    this.groups[0] = gate
    for (const call of calls) {
      this.groups.push(budgetsOf(call).map((budget) => this.charge(budget, 1, 1)))
      this.chargedCalls.push(call)
    }
  }

  /** A call limit that answers 429 must have room for the whole request, but is used only by the calls that run. */
  private addRoomForCalls(gate: LimitCharge[], calls: Message[]): Refusal | undefined {
    const needs = new Map<Budget, number>()
    for (const call of calls) {
      for (const budget of budgetsOf(call)) {
        if (budget.limit.refusal === 'http') needs.set(budget, (needs.get(budget) ?? 0) + 1)
      }
    }
    for (const [budget, need] of needs) {
      const charge = this.charge(budget, need, 0)
      if (need > charge.max) return budget.oversizedBatchRefusal(charge.max)
      gate.push(charge)
    }
    return undefined
  }
}
