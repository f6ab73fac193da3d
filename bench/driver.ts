import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import autocannon, { type Client, type Instance } from 'autocannon'
import type { HttpRequest } from './lib/messages.js'
import type { Round } from './results.js'
import type { Row } from './rows.js'
import type { Target } from './servers.js'
import { percentile } from './statistics.js'
import { cpuMicroseconds, residentMegabytes } from './usage.js'

/** Connecting is no part of a round. */
const SETTLE_MS = 200
const SAMPLE_MS = 100

type Cpu = Round['cpu']

/** One connection's part of the keys. Each round goes on where the last one stopped. */
interface Share {
  requests: Buffer[]
  sent: number
}

function toBytes({ host, pathname }: URL, { line = `POST ${pathname}`, headers, body }: HttpRequest): Buffer {
  const fields = Object.entries({ host, ...headers, 'content-length': Buffer.byteLength(body) })
  const lines = [`${line} HTTP/1.1`, ...fields.map(([name, value]) => `${name}: ${value}`), '', body]
  return Buffer.from(lines.join('\r\n'))
}

function cpuSoFar({ pid, databaseIds }: Target): Cpu {
  const { user, system } = process.cpuUsage()
  return { server: cpuMicroseconds([pid]), database: cpuMicroseconds(databaseIds()), generator: user + system }
}

/** Sends a row's requests to its server, and checks every reply. */
export class Driver {
  private readonly shares: Share[]

  constructor(
    readonly row: Row,
    readonly target: Target,
  ) {
    const url = new URL(target.url)
    const { connections } = row
    const edge = (index: number): number => Math.floor((index * row.keys.length) / connections)
    this.shares = Array.from({ length: connections }, (_, index) => ({
      requests: row.keys.slice(edge(index), edge(index + 1)).map((key) => toBytes(url, row.request(key))),
      sent: 0,
    }))
  }

  async round(seconds: number): Promise<Round> {
    const { row, target } = this
    const latencies: number[] = []
    let isTiming = false
    let unexpected = 0
    let example = ''
    const cannon = this.fire((body) => {
      unexpected++
      example = body
    })
    cannon.on('response', (_client, status, _bytes, milliseconds) => {
      if (isTiming && status === row.expected.status) latencies.push(milliseconds)
    })
    let failure: unknown
    cannon.on('reqError', (error) => {
      failure = error
    })

    await sleep(SETTLE_MS)
    const before = cpuSoFar(target)
    const tripsBefore = (await target.roundTrips?.()) ?? 0
    const startedAt = performance.now()
    let peakMegabytes = 0
    isTiming = true
    while (performance.now() - startedAt < seconds * 1000) {
      await sleep(SAMPLE_MS)
      peakMegabytes = Math.max(peakMegabytes, residentMegabytes(target.pid))
    }
    const trips = await target.roundTrips?.()
    isTiming = false
    const elapsed = (performance.now() - startedAt) / 1000
    const after = cpuSoFar(target)
    cannon.stop()
    await once(cannon, 'done')

    if (failure) throw new Error(`${row.title}: a request failed.`, { cause: failure })
    if (unexpected > (row.strays ?? 0) * Math.ceil(elapsed / 60)) {
      throw new Error(`${row.title}: ${unexpected} replies were not as expected, such as ${example}`)
    }
    const each = (part: keyof Cpu): number => (after[part] - before[part]) / latencies.length
    return {
      perSecond: latencies.length / elapsed,
      p50Ms: percentile(latencies, 0.5),
      p99Ms: percentile(latencies, 0.99),
      cpu: { server: each('server'), database: each('database'), generator: each('generator') },
      peakMegabytes,
      roundTrips: trips && (trips - tripsBefore) / latencies.length,
    }
  }

  /** Runs until it is stopped. */
  private fire(onUnexpected: (body: string) => void): Instance {
    const { row, shares } = this
    const unused = [...shares]
    const setupClient = (client: Client): void => {
      const share = unused.pop() as Share
      // autocannon's own list of requests would be copied and built anew for every round, which takes seconds.
      Object.assign(client, { getRequestBuffer: () => share.requests[share.sent++ % share.requests.length] })
    }
    const verifyBody = (body: unknown): boolean => {
      if (!String(body).includes(row.expected.text)) onUnexpected(String(body))
      return true
    }
    const options = { connections: row.connections, duration: '24h', sampleInt: SAMPLE_MS, setupClient, verifyBody }
    return autocannon({ url: this.target.url, ...options }, () => {})
  }
}
