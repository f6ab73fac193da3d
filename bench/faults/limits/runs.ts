import { readFileSync } from 'node:fs'
import type { Deployment } from '../deployment.js'
import { groupBy } from '../evidence.js'
import type { Run } from './evidence.js'

/** What the handler of `export` logs as it starts, and again as it ends. */
interface Line {
  run: string
  account: string
  port: number
  at: number
}

const MONOTONIC_LEAD_MS = Number(process.hrtime.bigint()) / 1e6 - performance.now()

export function readRuns({ logFile, servers, departures }: Deployment): Run[] {
  const lines: Line[] =
    readFileSync(logFile, 'utf8')
      .match(/^\{"run":.*\}$/gm)
      ?.map((line) => JSON.parse(line)) ?? []
  return [...groupBy(lines, ({ run }) => run).values()].map((logged) => {
    const [start, end] = logged as [Line, Line?]
    const startedAt = start.at - MONOTONIC_LEAD_MS
    const run = { account: Number(start.account.replace('account-', '')), startedAt }
    if (end) return { ...run, endedAt: end.at - MONOTONIC_LEAD_MS, wasKilled: false }
    const left = departures.find(({ instance, goneAt }) => servers[instance]?.port === start.port && goneAt > startedAt)
    return { ...run, endedAt: left?.at ?? Number.POSITIVE_INFINITY, wasKilled: left?.signal === 'SIGKILL' }
  })
}
