import type { Server } from 'node:http'
import { Server as TcpServer } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Definition } from '../definition/definition.js'
import { LAST_START_MS, type Places } from '../runtime/fairness/places.js'

interface Stopping {
  definition: Definition
  places: Places
}

const POLL_MS = 20
/** A request may be on its way over a connection that looks idle. */
const IN_TRANSIT_MS = 100

/** Returns the `performance.now()` after which nothing is waited for. */
function beginToStop({ definition: { tools, http }, places }: Stopping): number {
  places.beginToStop()
  const longestCallMs = Math.max(0, ...Object.values(tools).map((tool) => tool.timeoutMs))
  // The last call to start may take all its time, wait for the database's word on its commit, and be read slowly.
  return performance.now() + LAST_START_MS + longestCallMs + http.storeTimeoutMs + http.bodyTimeoutMs
}

/** Resolves once every call that started has been answered. */
export async function finishCalls(stopping: Stopping): Promise<void> {
  const giveUpAt = beginToStop(stopping)
  while (stopping.places.inFlight > 0 && performance.now() < giveUpAt) await sleep(POLL_MS)
}

/** The same for a server of Lintel's own, which also stops listening. */
export async function drain(server: Server, stopping: Stopping): Promise<void> {
  const { places } = stopping
  const giveUpAt = beginToStop(stopping)

  let hasConnections = true
  server.prependListener('request', (_request, response) => response.setHeader('connection', 'close'))
  // The HTTP server's own `close` would drop idle connections at once.
  TcpServer.prototype.close.call(server, () => {
    hasConnections = false
  })
  let busyAt = performance.now()
  // A call goes on after its client has hung up, so the count matters as well as the connections.
  while ((hasConnections || places.inFlight > 0) && performance.now() < giveUpAt) {
    const wasBusy = places.inFlight > 0
    await sleep(POLL_MS)
    // A request from before the order to stop leaves its connection open, and the client may use that again at once.
    if (wasBusy) busyAt = performance.now()
    else if (performance.now() > busyAt + IN_TRANSIT_MS) server.closeIdleConnections()
  }
  server.close().closeAllConnections()
}
