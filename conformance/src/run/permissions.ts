import { isClosedToAnonymous } from '../config/anonymous.js'
import type { Contract } from '../config/contract.js'
import type { Target } from '../config/target.js'
import { isBare, takesKeys } from '../config/target.js'
import { idInputsOf } from '../generate/id-inputs.js'
import { valueAt } from '../json.js'
import type { Tool } from '../tools/tool.js'
import { Skip, undeclared } from '../verdict.js'

/** Why calling the tool could do harm that no clean-up undoes. */
function dangerOf(tool: Tool): string | undefined {
  if (tool.openWorld) return 'may reach outside the service'
  if (tool.destructive && Object.keys(tool.ids).length === 0) {
    return tool.listed?.annotations || tool.declared
      ? 'may destroy what this run did not make'
      : 'has no hints to say that it is harmless'
  }
  const madeUp = tool.kind === 'acting' && tool.guessed ? idInputsOf(tool, []) : []
  const hasMadeUpId = madeUp.some(({ path }) => valueAt(tool.example, path) !== undefined)
  return hasMadeUpId ? "would get a made-up id, which may be somebody's" : undefined
}

/** The most that one call may cost. */
export function stakeOf({ cost }: Tool, input: unknown): number {
  const cap = valueAt(input, ['maxCredits'])
  return cost === undefined ? 0 : Math.max(cost, typeof cap === 'number' ? cap : 0)
}

export function tooSlow({ name }: Tool): Skip {
  const advice = 'Its input may ask for that. A contract can give it an example, and fuzz: false.'
  return new Skip(`${name} did not answer in time. ${advice}`, 'contract')
}

/** What the target's `allow` lets the kit do, and how much of it is left. */
export class Permissions {
  /** The tools that outlasted an input which no contract vouches for. More calls would only pile up. */
  readonly slowTools = new Set<string>()
  #spent = 0

  constructor(
    private readonly target: Target,
    private readonly contract: Contract,
  ) {}

  get creditsLeft(): number {
    return (this.target.allow.spend ?? 0) - this.#spent
  }

  /** Why the tool may not be called with the target's keys. */
  objectionTo(tool: Tool): Skip | undefined {
    const needsKey = !takesKeys(this.target) && isClosedToAnonymous(this.contract, tool.name)
    return needsKey
      ? new Skip(`Needs a key, to call ${tool.name}.`, 'key').among('Needs a key.')
      : this.objectionToHarm(tool)
  }

  /** Calls that ought to be refused need leave too, as the server may be faulty. */
  objectionToHarm(tool: Tool): Skip | undefined {
    const { allow } = this.target
    const named = Array.isArray(allow.writes) && allow.writes.includes(tool.name)
    const needs = (leave: string, purpose: string): Skip =>
      new Skip(`Needs ${leave}, to call ${tool.name}${purpose}.`, 'allow').among(`Needs ${leave}${purpose}.`)
    const inTarget = (key: string): string => (isBare(this.target) ? `a target file with ${key}` : key)

    if (!named && tool.kind === 'acting' && allow.writes !== true && !tool.openWorld) {
      if (Array.isArray(allow.writes) && tool.declared?.namesCaller === false) {
        return needs('allow.writes to name the tool', ', whose upstream has the same data for every account')
      }
      return needs(isBare(this.target) ? '--allow-writes' : 'allow.writes', '')
    }
    const danger = !named && dangerOf(tool)
    if (danger) return needs(`${inTarget('allow.writes')} to name the tool`, `, which ${danger}`)
    if (this.slowTools.has(tool.name)) return tooSlow(tool)
    if ((tool.declared?.paid || tool.takesCap) && tool.cost === undefined) {
      return undeclared(`tools.${tool.name}.paid.exampleCost`)
    }
    return tool.declared?.paid && !allow.spend ? needs(inTarget('allow.spend'), '') : undefined
  }

  /** A free reading tool that may be called. It suits a request that ought to be refused, but may not be. */
  isHarmless(tool: Tool): boolean {
    return tool.kind === 'reading' && !tool.declared?.paid && !this.objectionTo(tool)
  }

  harmlessAmong(tools: Tool[]): Tool | undefined {
    return tools.find((tool) => this.isHarmless(tool))
  }

  /** A harmless tool whose example can be sent as it stands. */
  isPlainRead(tool: Tool): boolean {
    return tool.listed !== undefined && !tool.guessed && Object.keys(tool.ids).length === 0 && this.isHarmless(tool)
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
