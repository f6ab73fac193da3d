import { dependsOnPlan, type Limit } from '../config/limit.js'
import { inSeconds } from '../config/units.js'
import { mostAdmitted } from '../limits/bounds.js'
import type { Run } from '../run/run.js'
import { rounded } from './figures.js'
import type { LoadOptions } from './options.js'
import type { Part } from './plan.js'

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0)

/** Without a plan, the kit knows only the smallest number that such a limit has. */
export function isKnown(run: Run, limit: Limit): boolean {
  return !dependsOnPlan(limit) || Boolean(run.target.key.plan)
}

/** How many budgets the server may keep for what the kit takes as one. Keys that name no user may be of several. */
export function holdersOf({ target: { keys } }: Run, limit: Limit): number {
  return limit.per === 'user' && keys.primary.some(({ user }) => !user) ? keys.primary.length : 1
}

/** Why no server that keeps the contract can serve `--min-rate` to these keys, if that is so. */
export function whyFloorIsImpossible(run: Run, parts: Part[], options: LoadOptions): string | undefined {
  const { minRate = 0, durationMs, rate = Number.POSITIVE_INFINITY } = options
  const bounds = run.contract.limits
    .filter((limit) => isKnown(run, limit))
    .map((limit) => {
      const counted = parts.filter(({ lanes }) =>
        lanes.every(({ budgets }) => budgets.some((own) => own.limit === limit)),
      )
      const budgets = new Set(counted.flatMap(({ lanes }) => lanes.flatMap((lane) => lane.budgets)))
      const own = [...budgets].filter((budget) => budget.limit === limit)
      const calls = sum(own.map((budget) => mostAdmitted(budget, durationMs))) * holdersOf(run, limit)
      return { limit, counted, rate: (calls * 1000) / durationMs }
    })
    .filter(({ counted }) => counted.length > 0)

  const mostFor = (part: Part): number =>
    Math.min(rate * part.fraction, ...bounds.filter(({ counted }) => counted.includes(part)).map((bound) => bound.rate))
  const [tightest] = bounds
    .map(({ limit, counted, rate }) => ({
      limit,
      most: rate + sum(parts.filter((part) => !counted.includes(part)).map(mostFor)),
    }))
    .sort((a, b) => a.most - b.most || 0)
  if (!tightest || tightest.most >= minRate) return undefined
  return (
    `The contract's limit ${tightest.limit.name} makes --min-rate ${minRate} impossible: these keys can be served at most ` +
    `${rounded(tightest.most)} calls a second over ${inSeconds(durationMs)}. Lower the floor, or use keys with more room.`
  )
}
