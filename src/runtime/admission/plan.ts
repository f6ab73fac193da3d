import type { Definition, LimitRule } from '../../definition/definition.js'
import type { RefusedCharge } from '../../store/admit.js'
import type { Identity } from '../../store/identify.js'
import type { Challenges } from '../auth/challenge.js'
import type { Envelope, Message } from '../protocol/messages.js'
import type { Refusal } from '../refusal.js'
import type { Tool } from '../tools.js'
import { chargeFor, type LimitCharge, limitRefusal, oversizedBatchRefusal } from './budgets.js'

export interface Decision {
  /** Refuses the whole request over HTTP. */
  refusal: Refusal | undefined
  /** Messages that are refused within a 200. */
  refusedMessages: Map<Message, Refusal> | undefined
  /** The tools whose calls a refusal of the whole request is about. */
  toolsRefused(): string[]
}

function missingScopes({ needs }: Tool, { scopes }: Identity): string[] {
  return needs.filter((need) => !need.satisfiedBy.some((scope) => scopes.includes(scope))).map((need) => need.scope)
}

export function lacksScope({ messages }: Envelope, identity: Identity): boolean {
  return messages.some(({ tool }) => tool && missingScopes(tool, identity).length > 0)
}

/** Of several full budgets, the one that reopens last: only its wait is long enough. */
function longestRefusal(refused: RefusedCharge[]): Refusal {
  const longest = refused.reduce((a, b) => (b.waitMs > a.waitMs ? b : a))
  const { limit, max } = longest.charge as LimitCharge
  return limitRefusal(limit, max, longest)
}

/** What a request will be charged if its caller is who this instance remembers, and what each outcome means. */
export class AdmissionPlan implements Decision {
  refusal: Refusal | undefined
  refusedMessages: Map<Message, Refusal> | undefined
  /** The gate, then a group for each call that has budgets of its own. */
  readonly groups: LimitCharge[][] = [[]]
  private readonly chargedCalls: Message[] = []

  constructor(
    private readonly definition: Definition,
    challenges: Challenges,
    private readonly envelope: Envelope,
    private readonly identity: Identity,
    private readonly address: string,
  ) {
    this.refusal = envelope.refusal ?? this.checkScopes(challenges)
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
      else if (inGroup.some(({ charge }) => (charge as LimitCharge).limit.refusal === 'http')) this.refusal = refusal
      else for (const message of this.envelope.messages) this.refuse(message, refusal)
    }
    return this
  }

  toolsRefused(): string[] {
    const tools = this.envelope.messages.flatMap(({ tool }) => tool ?? [])
    const isForScope = this.refusal?.code === 'insufficient_scope'
    return tools.filter((tool) => !isForScope || missingScopes(tool, this.identity).length > 0).map(({ name }) => name)
  }

  private refuse(message: Message, refusal: Refusal): void {
    this.refusedMessages ??= new Map()
    this.refusedMessages.set(message, refusal)
  }

  private checkScopes(challenges: Challenges): Refusal | undefined {
    const { identity } = this
    const lacking = this.envelope.messages.filter(({ tool }) => tool && missingScopes(tool, identity).length > 0)
    const missingFor = ({ tool }: Message): string[] => missingScopes(tool as Tool, identity)
    const [first] = lacking
    if (first && this.definition.missingScope === 'http') {
      return challenges.missingScope(first.tool as Tool, [...new Set(lacking.flatMap(missingFor))], identity)
    }
    for (const message of lacking) {
      this.refuse(message, challenges.missingScope(message.tool as Tool, missingFor(message), identity))
    }
    return undefined
  }

  private charge(limit: LimitRule, need: number, take: number): LimitCharge {
    return chargeFor(limit, this.identity, this.address, need, take)
  }

  private messageCharges(count: number): LimitCharge[] {
    return this.definition.limits
      .filter((limit) => limit.counts === 'messages')
      .map((limit) => this.charge(limit, count, count))
  }

  private planAdmission(): void {
    const { messages } = this.envelope
    const calls = messages.filter((message) => message.tool?.limits.length && !this.refusedMessages?.has(message))
    const gate = this.messageCharges(messages.length)

    // A call limit that answers 429 must have room for the whole request, but is used only by the calls that run.
    const limits = calls.flatMap(({ tool }) => (tool as Tool).limits.filter((limit) => limit.refusal === 'http'))
    for (const limit of new Set(limits)) {
      const charge = this.charge(limit, limits.filter((other) => other === limit).length, 0)
      if (charge.need > charge.max) {
        this.refusal = oversizedBatchRefusal(charge)
        return
      }
      gate.push(charge)
    }

    this.groups[0] = gate
    for (const call of calls) {
      this.groups.push((call.tool as Tool).limits.map((limit) => this.charge(limit, 1, 1)))
      this.chargedCalls.push(call)
    }
  }
}
