import { createRequire } from 'node:module'
import { mostAdmitted } from '../checks/limits/bounds.js'
import { repeatableTools } from '../checks/limits/probes.js'
import { connectCheck } from '../checks/protocol.js'
import { selects } from '../config/contract.js'
import type { Key } from '../config/target.js'
import { inSeconds } from '../config/units.js'
import { type Check, defineCheck, defineChecks, perRun } from '../run/check.js'
import type { Run } from '../run/run.js'
import { declared, demand, Skip } from '../run/verdict.js'
import type { Budget } from '../wire/budget.js'
import { type HttpRequest, isStream, messagesIn, type Reply } from '../wire/http.js'
import { idleRequest, retryAfterOf, succeeded, toolCall } from '../wire/messages.js'

export interface LoadOptions {
  durationMs: number
  connections: number
  maxP99Ms?: number
}

interface Measurement {
  admitted: Map<Budget, number>
  /** What connecting had taken of each budget. */
  usedBefore: Map<Budget, number>
  counts: { total: number; served: number; limited: number }
  /** The first reply of each kind that should not be. */
  serverError?: Reply
  bare429?: Reply
  elapsed: number
  errors: number
  latency: { p50: number; p90: number; p99: number; max: number }
}

type Autocannon = (options: object) => Promise<Pick<Measurement, 'errors' | 'latency'>> & { stop(): void }

/** A free reading tool that some limit counts, if there is one. No quota is touched unless it may be used up. */
function chooseLoad(run: Run, keys: Key[]): string[] {
  const tools = repeatableTools(run, (tool) => run.permissions.isPlainRead(tool))
  const counted = tools.filter((tool) => run.contract.limits.some((limit) => selects(limit, tool)))
  const spares = (tools: string[]): boolean =>
    keys
      .flatMap((key) => run.client.pacer.chargesOf({ key, messages: 1, tools }))
      .every(([{ limit }]) => !limit.isQuota || run.target.allow.exhaust?.includes(limit.name))
  const choice = [...[...counted, ...tools].map(({ name }) => [name]), []].find(spares)
  if (!choice) throw new Skip('Needs allow.exhaust to name the quota that every request counts toward.', 'allow')
  return choice
}

async function measure(run: Run, { durationMs, connections }: LoadOptions): Promise<Measurement> {
  const { client, target } = run
  const keys = target.keys.primary
  const tools = chooseLoad(run, keys)
  const [tool] = tools.map((name) => run.tool(name))
  const found = { admitted: new Map(), counts: { total: 0, served: 0, limited: 0 } } as Measurement

  const requestsTo = async (url: string): Promise<object[]> => {
    const requests = []
    for (const key of keys) {
      const session = await client.sessions.shared({ key, url })
      const budgets = client.pacer.chargesOf({ key, messages: 1, tools }).map(([budget]) => budget)
      for (const budget of budgets) found.admitted.set(budget, 0)
      const next = (): HttpRequest =>
        client.requestFor(
          { key, url, body: tool ? toolCall(tool.name, tool.example) : idleRequest(client.revision) },
          session,
        )
      const request = next()
      requests.push({
        method: 'POST',
        headers: request.headers,
        // A session may not have two requests with one id in flight.
        setupRequest: (raw: object) => ({ ...raw, body: next().body }),
        onResponse: (status: number, text: string, _context: unknown, raw: Record<string, string>) => {
          const headers = Object.fromEntries(Object.entries(raw).map(([name, value]) => [name.toLowerCase(), value]))
          const messages = messagesIn(text, isStream(headers))
          count(found, budgets, { request, status, headers, text, messages, sentAt: 0, receivedAt: 0 })
        },
      })
    }
    return requests
  }
  const plans = await Promise.all(target.urls.map(async (url) => ({ url, requests: await requestsTo(url) })))

  run.progress.say(`  sending ${tool?.name ?? 'messages'} for ${inSeconds(durationMs)} on ${connections} connections`)
  const autocannon: Autocannon = createRequire(import.meta.url)('autocannon')
  const common = { duration: durationMs / 1000, timeout: Math.max(1, target.timeoutMs / 1000) }
  const usedBefore = new Map([...found.admitted.keys()].map((budget) => [budget, budget.used]))
  const startedAt = performance.now()
  const cannons = plans.map((plan) =>
    autocannon({ ...plan, ...common, connections: Math.ceil(connections / plans.length) }),
  )
  for (const cannon of cannons) run.progress.signal.addEventListener('abort', () => cannon.stop())
  const results = await Promise.all(cannons)
  const slowest = results.reduce((worst, result) => (result.latency.p99 > worst.latency.p99 ? result : worst))
  const errors = results.reduce((sum, result) => sum + result.errors, 0)
  return { ...found, usedBefore, errors, latency: slowest.latency, elapsed: performance.now() - startedAt }
}

function count(found: Measurement, budgets: Budget[], reply: Reply): void {
  found.counts.total++
  if (reply.status >= 500) found.serverError ??= reply
  if (reply.status === 429) found.counts.limited++
  if (reply.status === 429 && retryAfterOf(reply) === undefined) found.bare429 ??= reply
  if (!succeeded(reply)) return
  found.counts.served++
  for (const budget of budgets) found.admitted.set(budget, (found.admitted.get(budget) ?? 0) + 1)
}

export function loadChecks(options: LoadOptions): Check[] {
  const measured = perRun((run) => measure(run, options))
  return [
    connectCheck,
    defineChecks(
      { id: 'load.within-limits', rule: 'Under load, no more is admitted than each limit allows.', needs: 'limits' },
      async (run) => {
        const limits = new Set([...(await measured(run)).admitted.keys()].map(({ limit }) => limit))
        declared(limits.size > 0, 'a limit on what the load sends')
        return [...limits]
      },
      async (run, limit) => {
        const { admitted, usedBefore, elapsed, counts } = await measured(run)
        const planless = typeof limit.max !== 'number' && !run.target.key.plan
        if (planless) throw new Skip('Needs plan in the target, as this limit depends on it.', 'key')
        if (counts.served === 0) throw new Skip('Nothing was admitted: the budget was used up before.', 'circumstance')
        // Keys that name no user may be of several.
        const unsure = limit.per === 'user' && run.target.keys.primary.some(({ user }) => !user)
        const budgets = [...admitted].filter(([budget]) => budget.limit === limit)
        if (budgets.every(([budget, count]) => count + (usedBefore.get(budget) ?? 0) < budget.max)) {
          throw new Skip('The load never reached this limit, so it proves nothing of it.', 'circumstance')
        }
        const notes = budgets.map(([{ max }, count]) => {
          const ceiling = mostAdmitted(limit, max, elapsed) * (unsure ? run.target.keys.primary.length : 1)
          demand(count <= ceiling, `at most ${ceiling} in ${inSeconds(elapsed)}`, undefined, `${count} admitted`)
          return `${count} of at most ${ceiling}`
        })
        return `Admitted ${notes.join(', ')}.`
      },
    ),
    defineCheck({ id: 'load.retry-after', rule: 'Every 429 has Retry-After in whole seconds.' }, async (run) => {
      const { bare429, counts } = await measured(run)
      demand(!bare429, 'Retry-After in whole seconds', bare429)
      if (counts.limited === 0) throw new Skip('No request got 429.', 'circumstance')
      return `${counts.limited} answers were 429.`
    }),
    defineCheck(
      { id: 'load.no-errors', rule: 'No request gets a 5xx, times out or loses its connection.' },
      async (run) => {
        const { serverError, errors, counts } = await measured(run)
        demand(!serverError, 'no 5xx', serverError)
        demand(
          errors === 0 && counts.total > 0,
          'an answer to each',
          undefined,
          `${counts.total} answers, ${errors} lost`,
        )
        return `${counts.total} answers, ${counts.served} of them results.`
      },
    ),
    defineCheck(
      { id: 'load.latency', rule: 'The 99th percentile is within --max-p99, or else within the timeout.' },
      async (run) => {
        const { p50, p90, p99, max } = (await measured(run)).latency
        const most = options.maxP99Ms ?? run.target.timeoutMs
        const figures = `p50 ${p50} ms, p90 ${p90} ms, p99 ${p99} ms, slowest ${max} ms`
        demand(p99 <= most, `a p99 of at most ${most} ms`, undefined, figures)
        return `${figures}.`
      },
    ),
  ]
}
