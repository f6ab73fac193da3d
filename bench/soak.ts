import { Driver } from './driver.js'
import type { Soak } from './results.js'
import { ROWS, type Row } from './rows.js'
import type { Servers } from './servers.js'
import { residentMegabytes } from './usage.js'

/** Every way through the server, since each could leak something of its own. */
const MIX = ['echo', 'read', 'paid', 'dead-keys', 'over-limit']
const TURN_SECONDS = 2

export async function soak(servers: Servers, minutes: number): Promise<Soak> {
  const target = await servers.get('small')
  const drivers = MIX.map((name) => new Driver(ROWS[name] as Row, target))
  const megabytes: number[] = []
  const sampler = setInterval(() => megabytes.push(residentMegabytes(target.pid)), 1000)
  for (let turn = 0; megabytes.length < minutes * 60; turn++) await drivers[turn % drivers.length]?.round(TURN_SECONDS)
  clearInterval(sampler)
  return { minutes, megabytes }
}
