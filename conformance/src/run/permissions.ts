import type { Target } from '../config/target.js'
import { isObject } from '../json.js'
import type { Tool } from './catalog.js'
import { Skip } from './verdict.js'

/** What the target's `allow` lets the kit do, and how much of it is left. */
export class Permissions {
  #spent = 0

  constructor(private readonly allow: Target['allow']) {}

  get creditsLeft(): number {
    return (this.allow.spend ?? 0) - this.#spent
  }

  /** Why the tool may not be called. Calls that ought to be refused need leave too, as the server may be faulty. */
  objectionTo(tool: Tool): Skip | undefined {
    const { writes = false, spend } = this.allow
    const named = Array.isArray(writes) && writes.includes(tool.name)
    const unaimed = tool.destructive && Object.keys(tool.ids).length === 0
    if (!named && (tool.openWorld || unaimed)) {
      const danger = tool.openWorld ? 'reaches outside the service' : 'may destroy what this run did not make'
      return new Skip(`Needs allow.writes to name ${tool.name}, which ${danger}.`, 'allow')
    }
    if (!named && tool.kind === 'acting' && writes !== true) {
      return new Skip(`Needs allow.writes, to call ${tool.name}.`, 'allow')
    }
    const takesCap = isObject(tool.input.properties) && 'maxCredits' in tool.input.properties
    if ((tool.declared?.paid || takesCap) && tool.cost === undefined) {
      return new Skip(`The contract does not declare tools.${tool.name}.paid.exampleCost.`, 'contract')
    }
    if (tool.declared?.paid && !spend) return new Skip(`Needs allow.spend, to call ${tool.name}.`, 'allow')
    return undefined
  }

  /** A free reading tool whose example can be sent as it stands. */
  isPlainRead(tool: Tool): boolean {
    const ready = tool.listed !== undefined && !tool.guessed && Object.keys(tool.ids).length === 0
    return ready && tool.kind === 'reading' && !tool.declared?.paid && !this.objectionTo(tool)
  }

  assertMayCall(tool: Tool): void {
    const objection = this.objectionTo(tool)
    if (objection) throw objection
  }

  assertMaySpend(credits: number): void {
    if (credits <= 0 || credits <= this.creditsLeft) return
    throw new Skip(`Needs a larger allow.spend: ${credits} more credits, with ${this.creditsLeft} left.`, 'allow')
  }

  spend(credits: number): void {
    this.assertMaySpend(credits)
    this.#spent += credits
  }

  /** Corrects the count, once it is known what a call really cost. */
  adjust(credits: number): void {
    this.#spent += credits
  }
}
