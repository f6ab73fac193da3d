import { filled, type Kept } from '../../config/placeholders.js'
import type { Step } from '../../config/scenarios.js'
import type { Role } from '../../config/target.js'
import { millisecondsOf } from '../../config/units.js'
import { newMarker } from '../../generate/lookalikes.js'
import { type JsonObject, leavesOf, listOf, valuesAt } from '../../json.js'
import { demand, Failure, orSkip, Skip, undeclared } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import { succeeded } from '../../wire/messages.js'
import { hasCode } from '../../wire/sentences.js'
import type { Caller } from '../callers/caller.js'
import { demandSoundAnswer, demandTextAgrees } from '../soundness.js'
import { castOf, type Part, type Stage } from './cast.js'
import { judgeRefusal, judgeResult, outputsAt } from './expectations.js'
import { fetchLink, uploadTo } from './links.js'

interface Variant {
  revision?: string
  /** In place of the contract's. */
  steps?: Step[]
}

const SHOWN_BY = new Map<string, Role>([
  ['spending_limit', 'spender'],
  ['daily_limit', 'defaultDaily'],
])

/** One run of one scenario. */
export class Play {
  readonly kept: Kept = new Map([['unique', newMarker()]])
  /** A link that the kit may not fetch leaves a doubt, but need not stop the steps after it. */
  unfetched?: Skip
  /** The answer of each call. */
  readonly replies = new Map<Step, Reply>()
  /** The kept values that are this scenario's own, each with the answer of the acting tool that first gave it. */
  readonly madeIn = new Map<unknown, Reply>()

  constructor(
    private readonly run: Stage,
    private readonly name: string,
    private readonly variant: Variant = {},
  ) {}

  async as(lead: Caller): Promise<this> {
    const steps = this.variant.steps ?? this.run.contract.scenarios[this.name]
    if (!steps) throw undeclared(`scenarios.${this.name}`)
    const cast = castOf(this.run, steps, lead)
    for (const [index, step] of steps.entries()) {
      const part = cast.get(step)
      if (!part) await this.run.progress.wait(millisecondsOf(step.wait ?? ''), `a step of ${this.name}`)
      else await this.#take(step, part).catch((error) => Promise.reject(this.#placed(error, step, index)))
    }
    return this
  }

  #placed(error: unknown, { call, as }: Step, index: number): unknown {
    if (!(error instanceof Failure)) return error
    const where = `step ${index + 1} of ${this.name} (${call}${as ? ` as ${as}` : ''})`
    const placed = new Failure(`in ${where}, ${error.expected}`, error.reply, error.received)
    return Object.assign(placed, { at: ['scenarios', this.name, String(index)] })
  }

  async #take(step: Step, part: Part): Promise<void> {
    const { run, kept } = this
    const { tool, caller, key } = part
    // Before the arguments are filled in, so that {now} does not age while the kit waits for a limit.
    await run.client.pacer.waitForRoom({ key, messages: 1, tools: [tool.name] }, 'check')
    const input = filled(step.with ?? {}, kept)
    this.#assertHarmless(step, part, input)
    const reply = await caller.call(tool, input, { key, isScripted: true, revision: this.variant.revision })
    this.replies.set(step, reply)
    if (step.refused) {
      this.#assertCouldRefuse(step.refused, reply)
      return judgeRefusal(run.contract, reply, step.refused, filled(step.says, kept))
    }
    if (tool.cost !== undefined && !succeeded(reply)) {
      await caller.assertCanPay(typeof input.maxCredits === 'number' ? input.maxCredits : tool.cost)
    }
    demand(succeeded(reply), 'a result', reply)
    demandSoundAnswer(run, tool, reply)
    // With jsonText, a sound answer has passed the stricter form of this.
    if (!run.contract.jsonText) demandTextAgrees(reply)
    const earlier = new Set([...kept.values(), ...leavesOf(input).map(([, leaf]) => leaf)])
    judgeResult(step, reply, kept)
    const fresh = [...kept.values()].filter((value) => !earlier.has(value))
    if (tool.kind === 'acting') for (const value of fresh) this.madeIn.set(value, reply)
    await this.#followLinks(step, reply)
  }

  /** Where other accounts show a limit on spending, those that play scenarios are meant to be free of it. */
  #assertCouldRefuse(code: string, reply: Reply): void {
    const { target, contract } = this.run
    const role = SHOWN_BY.get(code)
    if (!role || target.keys[role].length === 0 || hasCode(contract, reply, code)) return
    throw new Skip(`Only keys.${role} is held to the limit that gives ${code}.`, 'circumstance', reply)
  }

  /** As everywhere in the kit, a destructive tool is not aimed at what was there before, unless it is named. */
  #assertHarmless({ refused }: Step, { tool }: Part, input: JsonObject): void {
    const { writes } = this.run.target.allow
    if (!tool.destructive || (Array.isArray(writes) && writes.includes(tool.name))) return
    const ids = Object.keys(tool.ids).flatMap((pointer) => valuesAt(input, pointer))
    const isMadeUp = (id: unknown): boolean => refused !== undefined && ![...this.kept.values()].includes(id)
    if (ids.every((id) => this.madeIn.has(id) || isMadeUp(id))) return
    throw new Skip(`Needs allow.writes to name ${tool.name}, which ${this.name} aims at what it did not make.`, 'allow')
  }

  async #followLinks(step: Step, reply: Reply): Promise<void> {
    const linksAt = (pointer: string): unknown[] => {
      const links = outputsAt(reply, pointer)
      demand(links.length > 0, `a link at ${pointer}`, reply)
      return links
    }
    for (const upload of listOf(step.upload)) await uploadTo(this.run, linksAt(upload.at)[0], upload)
    for (const [pointer, type] of Object.entries(step.fetch ?? {})) {
      for (const link of linksAt(pointer)) {
        const outcome = await orSkip(() => fetchLink(this.run, link, type))
        if (outcome instanceof Skip) this.unfetched ??= outcome
      }
    }
  }
}
