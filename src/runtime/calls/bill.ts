import type { Held } from '../../store/holds.js'
import { Refusal, Refused } from '../refusal.js'
import type { MeteredContext, PaidContext } from '../service.js'
import { refusalByBounds } from './bounds.js'
import type { Execution } from './execution.js'

export interface Quote {
  /** The call is refused unless this much can be held. */
  least: number
  /** As much of this is held as there is room for. */
  most: number
  /** What is charged unless the handler says otherwise. */
  cost: number
}

function assertCredits(credits: unknown, source: string): asserts credits is number {
  if (Number.isInteger(credits) && (credits as number) >= 0) return
  throw new Error(`${source} gave ${credits}, which is not a whole number of credits from 0 up.`)
}

function overMaxCredits({ call }: Execution, cost: number): Refusal {
  return new Refusal('over_max_credits', { cost, values: { maxCredits: call.input.maxCredits as number } })
}

/** Throws the refusal of a call that needs more than its `maxCredits`. */
export async function quoteFor(execution: Execution): Promise<Quote> {
  const { tool, input } = execution.call
  const { price, metered } = tool.rule
  const isUnquoted = metered && price === undefined && !tool.stages.cost
  const least = isUnquoted ? 1 : (price ?? (await tool.stages.cost?.(input, execution.context)))
  assertCredits(least, 'cost')
  const maxCredits = Math.min(input.maxCredits as number, Number.MAX_SAFE_INTEGER)
  if (least > maxCredits) throw new Refused(overMaxCredits(execution, least))
  return { least, most: metered ? maxCredits : least, cost: isUnquoted ? 0 : least }
}

/** What a call that has its hold will be charged. */
export class Bill {
  credits: number
  private readonly heldAt = performance.now()

  constructor(
    private readonly execution: Execution,
    private readonly quote: Quote,
    private readonly hold: Held,
  ) {
    this.credits = quote.cost
  }

  /** What the handler's context gains. */
  get fields(): Pick<PaidContext, 'cost' | 'charge'> | Pick<MeteredContext, 'budget' | 'charge'> {
    const { charge } = this
    return this.isMetered ? { budget: this.hold.budget, charge } : { cost: this.quote.cost, charge }
  }

  /** The handler may have caught what `charge` threw, or thrown another error in its place. */
  assertWithinBudget(): void {
    const { execution, credits, hold } = this
    if (credits <= hold.budget) return
    if (hold.budget === this.quote.most) throw new Refused(overMaxCredits(execution, credits))
    const tightest = hold.bounds.filter(({ room }) => room === hold.budget)
    throw new Refused(refusalByBounds(execution, tightest, credits, performance.now() - this.heldAt))
  }

  private get isMetered(): boolean {
    return this.execution.call.tool.rule.metered === true
  }

  private readonly charge = (credits: number): void => {
    assertCredits(credits, 'charge')
    if (!this.isMetered && credits > this.quote.cost) {
      throw new Error(
        `charge gave ${credits}, which is more than the quote of ${this.quote.cost}. ` +
          'To charge a call what it used, up to its maxCredits, give the tool "paid: { metered: true }" in the spec.',
      )
    }
    this.credits = credits
    this.assertWithinBudget()
  }
}
