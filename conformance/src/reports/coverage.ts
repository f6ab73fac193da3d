import { areaOf, byArea } from '../checks/index.js'
import type { Check } from '../run/check.js'
import { UNDECLARED } from '../verdict.js'
import { type Coverage, checkOf, type Result, tally } from './report.js'

/** Each shows that limits of some kinds hold, and a contract need not have every kind. */
const LIMITS_HOLD = [
  'limits.not-too-loose',
  'limits.no-access',
  'limits.unenforced',
  'limits.running-refused',
  'limits.spending-cap',
  'limits.keys',
]
/** An area's other checks can pass where these have not run, and then prove little. */
const CORNERSTONES = [
  'auth.no-key',
  'scopes.refused',
  ...LIMITS_HOLD,
  'tools.examples',
  'scenarios.passes',
  'credits.charge',
  'isolation.foreign-id',
  'isolation.markers',
]
const CURABLE = ['key', 'allow', 'time']

function leavesDoubt({ id, status, needs, incomplete, group }: Result): boolean {
  if (status !== 'skipped') return status === 'warning'
  if (group === UNDECLARED && LIMITS_HOLD.includes(checkOf(id))) return false
  return Boolean(incomplete) || CURABLE.includes(needs ?? '') || CORNERSTONES.includes(checkOf(id))
}

/** How far each area of the command's checks is proved, whether or not `--only` left it out. */
export function coverageOf(
  checks: Check[],
  results: Result[],
  only?: string[],
  hasContract = false,
): Record<string, Coverage> {
  // A prefix may choose one tool or scenario of a check.
  const ranWhole = (id: string): boolean =>
    results.some((result) => checkOf(result.id) === id) && (only?.some((prefix) => `${id}:`.startsWith(prefix)) ?? true)
  const areas = new Set(byArea(checks).map(({ id }) => areaOf(id)))
  const entries = [...areas].map((area): [string, Coverage] => {
    const own = results.filter(({ id }) => areaOf(id) === area)
    const counts = tally(own)
    const allRan = checks.every(({ id }) => areaOf(id) !== area || ranWhole(id))
    const cornerstones = CORNERSTONES.filter((id) => areaOf(id) === area)
    const isFounded = own.some(
      ({ id, status }) => status === 'passed' && (cornerstones.length === 0 || cornerstones.includes(checkOf(id))),
    )
    const passing = allRan && !own.some(leavesDoubt) ? 'proved' : 'partly proved'
    const isUndeclared = hasContract && allRan && own.every(({ group }) => group === UNDECLARED)
    if (isUndeclared) return [area, { verdict: 'not declared', ...counts }]
    return [area, { verdict: counts.failed > 0 ? 'failed' : isFounded ? passing : 'not proved', ...counts }]
  })
  return Object.fromEntries(entries)
}
