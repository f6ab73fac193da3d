// Stands between a server and its database, makes each round trip longer, and counts those that came in series.
import { createServer as createHttpServer } from 'node:http'
import { connect, createServer, type Socket } from 'node:net'
import { setImmediate as nextTurn } from 'node:timers/promises'

const { PORT, RELAY_PORT, DATABASE_PORT, DELAY_MS } = process.env
/** A timer is no finer than a millisecond, so the relay blocks instead, and reads its sockets in between. */
const NAP_MS = 0.2
const neverWoken = new Int32Array(new SharedArrayBuffer(4))

const delayed: { dueAt: number; to: Socket; bytes: Buffer }[] = []
/** The longest chain of round trips so far in which each began after the one before it had ended. */
let inSeries = 0

async function deliver(): Promise<void> {
  for (let next = delayed[0]; next; next = delayed[0]) {
    const msLeft = next.dueAt - performance.now()
    if (msLeft > 0) {
      Atomics.wait(neverWoken, 0, 0, Math.min(msLeft, NAP_MS))
      await nextTurn()
    } else {
      next.to.write(next.bytes)
      delayed.shift()
    }
  }
}

createServer({ noDelay: true }, (server) => {
  const database = connect({ host: '127.0.0.1', port: Number(DATABASE_PORT), noDelay: true })
  let placeInChain = 0
  server.on('data', (bytes) => {
    placeInChain = inSeries + 1
    if (delayed.push({ dueAt: performance.now() + Number(DELAY_MS), to: database, bytes }) === 1) void deliver()
  })
  database.on('data', (bytes) => {
    inSeries = Math.max(inSeries, placeInChain)
    server.write(bytes)
  })
  server.on('error', () => {}).on('close', () => database.destroy())
  database.on('error', () => {}).on('close', () => server.destroy())
}).listen(Number(RELAY_PORT), '127.0.0.1')

createHttpServer((_request, response) => response.end(String(inSeries))).listen(Number(PORT), '127.0.0.1')
