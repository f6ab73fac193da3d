import { createServer } from 'node:http'
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client'
import type { Runtime } from '../runtime/runtime.js'
import { listen } from './listen.js'

/** Serves /metrics on a port of its own. Labels hold only names from the spec, so their number is bounded. */
export async function serveMetrics(runtime: Runtime): Promise<() => Promise<void>> {
  const registry = new Registry()
  const registers = [registry]
  collectDefaultMetrics({ register: registry })

  const requests = new Counter({
    name: 'lintel_requests_total',
    help: 'Requests to /mcp, by status and by the code of an HTTP refusal.',
    labelNames: ['status', 'code'],
    registers,
  })
  const calls = new Counter({
    name: 'lintel_tool_calls_total',
    help: 'Tool calls, by outcome: ok, or an error code.',
    labelNames: ['tool', 'outcome'],
    registers,
  })
  const refusals = new Counter({
    name: 'lintel_limit_refusals_total',
    help: 'Requests that a limit refused over HTTP, and messages that it refused within a 200.',
    labelNames: ['limit'],
    registers,
  })
  const overruns = new Counter({
    name: 'lintel_limit_overruns_total',
    help: 'Requests and calls that went past a limit that is not enforced.',
    labelNames: ['limit'],
    registers,
  })
  // A series that appears at 1 hides its first rise from rate().
  for (const { name, enforce } of runtime.definition.limits.filter(({ counts }) => counts !== 'keys'))
    (enforce === false ? overruns : refusals).inc({ limit: name }, 0)
  const duration = new Histogram({
    name: 'lintel_request_duration_seconds',
    help: 'Time to answer a request to /mcp.',
    buckets: [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30],
    registers,
  })
  new Gauge({
    name: 'lintel_requests_in_flight',
    help: 'Requests being worked on.',
    registers,
    collect(): void {
      this.set(runtime.places.inFlight)
    },
  })
  new Gauge({
    name: 'lintel_database_waiting',
    help: "Statements and transactions waiting for one of the handlers' connections.",
    registers,
    collect(): void {
      this.set(runtime.database.connections.waiting + runtime.database.sql.stats.waiting)
    },
  })

  runtime.reporter.observers.push((report) => {
    requests.inc({ status: report.status, code: report.code ?? '' })
    duration.observe(report.ms / 1000)
    for (const { tool, outcome } of report.calls) calls.inc({ tool, outcome })
    for (const { limit } of [report, ...report.calls, ...(report.refusedMessages ?? [])]) {
      if (limit !== undefined) refusals.inc({ limit })
    }
    for (const { limit } of report.overLimits ?? []) overruns.inc({ limit })
  })

  const server = createServer(async (request, response) => {
    if (request.url !== '/metrics') response.writeHead(404).end()
    else response.writeHead(200, { 'content-type': registry.contentType }).end(await registry.metrics())
  })
  const { metricsPort, metricsHost } = runtime.settings
  await listen(server, metricsPort as number, metricsHost, 'LINTEL_METRICS_PORT')
  return async () => {
    server.close()
    server.closeAllConnections()
  }
}
