import { connectCheck } from '../checks/protocol.js'
import { SetupError } from '../config/document.js'
import { type Check, defineCheck, defineChecks } from '../run/check.js'
import { connect } from '../run/connect.js'
import { declared, demand, Skip } from '../verdict.js'
import { whyFloorIsImpossible } from './ceiling.js'
import { LoadTest } from './load-test.js'
import type { LoadOptions } from './options.js'
import { judgeAgainst, judgeErrors, judgeFloor, judgeLatency, judgeLimit, judgePace, judgeService } from './verdicts.js'

/** Every check that the load command has, for the list of checks. */
export function loadChecks(options: LoadOptions): Check[] {
  const test = new LoadTest(options)
  return [connectCheck, ...usualChecks(test), paceCheck(test), floorCheck(test), baselineCheck(test)]
}

/** The checks of one command line. One whose option is not given is left out, so that it is no skip. */
export function checksOf(test: LoadTest): Check[] {
  const { rate, minRate, baseline } = test.options
  return [
    connectAndPlan(test),
    ...usualChecks(test),
    ...(rate ? [paceCheck(test)] : []),
    ...(minRate ? [floorCheck(test)] : []),
    ...(baseline ? [baselineCheck(test)] : []),
  ]
}

/** Only the first check can end a run for a mistake in its options. What else stands in the way, the others report. */
function connectAndPlan({ planned }: LoadTest): Check {
  return defineCheck(connectCheck, async (run) => {
    await connect(run)
    await planned(run).catch((error) => {
      if (error instanceof SetupError) throw error
    })
  })
}

function usualChecks({ measured }: LoadTest): Check[] {
  return [
    defineChecks(
      { id: 'load.within-limits', rule: 'Under load, no more is admitted than each limit allows.', needs: 'limits' },
      async (run) => {
        const limits = new Set([...(await measured(run)).answers.usage.keys()].map(({ limit }) => limit))
        declared(limits.size > 0, 'a limit on what the load sends')
        return [...limits]
      },
      async (run, limit) => judgeLimit(run, limit, await measured(run)),
    ),
    defineCheck({ id: 'load.retry-after', rule: 'Every 429 has Retry-After in whole seconds.' }, async (run) => {
      const { bare429, limited } = (await measured(run)).answers
      demand(!bare429, 'Retry-After in whole seconds', bare429)
      if (limited === 0) throw new Skip('No request got 429.', 'circumstance')
      return `${limited} answers were 429.`
    }),
    defineCheck(
      { id: 'load.no-errors', rule: 'No request gets a 5xx, times out or loses its connection.' },
      async (run) => judgeErrors(await measured(run)),
    ),
    defineCheck(
      {
        id: 'load.served',
        rule: 'Each tool of the mix has more results than errors, and no internal error. Other errors warn.',
      },
      async (run) => judgeService(await measured(run)),
    ),
    defineCheck(
      {
        id: 'load.latency',
        rule: 'The 99th percentile of the served calls is within --max-p99, or else within the timeout.',
      },
      async (run) => judgeLatency(await measured(run), run.target.timeoutMs),
    ),
  ]
}

function paceCheck({ measured }: LoadTest): Check {
  return defineCheck(
    { id: 'load.rate', rule: 'The server answers fast enough for every call of --rate to be sent.', needs: '--rate' },
    async (run) => judgePace((await measured(run)).figures),
  )
}

function floorCheck({ measured, options }: LoadTest): Check {
  return defineCheck(
    {
      id: 'load.min-rate',
      rule: 'After the ramp, at least --min-rate calls are served a second.',
      needs: '--min-rate',
    },
    async (run) => {
      const { figures, parts } = await measured(run)
      return judgeFloor(figures, declared(options.minRate, '--min-rate'), whyFloorIsImpossible(run, parts, options))
    },
  )
}

function baselineCheck({ measured, options }: LoadTest): Check {
  return defineCheck(
    {
      id: 'load.baseline',
      rule: 'The served rate, the latency and the shares of refusals and errors are within a tolerance of an earlier run.',
      needs: '--baseline',
    },
    async (run) => judgeAgainst(declared(options.baseline, '--baseline'), (await measured(run)).figures),
  )
}
