import type { Send } from '../../client/send.js'
import { countsNewKeys, countsTraffic, type Limit, selects } from '../../config/limit.js'
import type { Key } from '../../config/target.js'
import { batchRevision } from '../../run/batching.js'
import type { Run } from '../../run/run.js'
import { orSkip, Skip } from '../../verdict.js'
import { idleRequest, MODERN } from '../../wire/messages.js'
import { callProbe, messageProbe, notificationProbe, type Probe, repeatableTools } from './probes.js'
import { outsidersOf, sharersOf } from './subjects.js'

/** What is sent while a budget is empty: the first four must be refused too, and the last two served. */
export const SHARED = ['shared-by-keys', 'shared-by-urls', 'forwarded-for', 'coverage'] as const
export const APART = ['independent', 'exempt'] as const

export type Aspect = (typeof SHARED)[number] | (typeof APART)[number]
export type Companions = Record<Aspect, Probe[] | Skip>

const MOST_TOOLS = 3

export function appliesTo(aspect: Aspect, limit: Limit): boolean {
  // A header does not say whose requests count, or which.
  if (limit.isAdvertised) return false
  const exchanges = countsNewKeys(limit)
  if (aspect === 'shared-by-keys') return limit.per !== 'key' && !exchanges
  if (aspect === 'coverage') return !exchanges
  if (aspect === 'independent') return limit.per !== 'ip' || exchanges
  if (aspect === 'exempt') return Boolean(limit.kind ?? limit.tools ?? limit.except)
  return true
}

function variantOf(probe: Probe, label: string, extra: () => Send & { after?: [] }): Probe {
  return { ...probe, label, send: () => probe.send(extra()) }
}

let lastAddress = 0

export function forgedHeaders(): Send {
  const address = `203.0.113.${(lastAddress++ % 250) + 1}`
  return { headers: { 'x-forwarded-for': address, 'x-real-ip': address, forwarded: `for=${address}` } }
}

/** The same request as the main probe, with another key. */
export function withKey(run: Run, main: Probe, key: Key, rehearsals = 0): Promise<Probe> {
  return main.tool ? callProbe(run, key, main.tool, rehearsals) : messageProbe(run, key)
}

export async function toolProbes(
  run: Run,
  key: Key,
  tools: ReturnType<typeof repeatableTools>,
  rehearsals: number,
  most = MOST_TOOLS,
): Promise<Probe[] | Skip> {
  const probes: Probe[] = []
  let obstacle = new Skip('The contract has no such tool that can be called repeatedly.', 'contract')
  for (const tool of tools) {
    if (probes.length >= most) break
    const probe = await orSkip(() => callProbe(run, key, tool, tool.kind === 'acting' ? 2 * rehearsals : rehearsals))
    if (probe instanceof Skip) obstacle = probe
    else probes.push({ ...probe, further: probes.length >= MOST_TOOLS })
  }
  return probes.length > 0 ? probes : obstacle
}

/** The main probe by other ways in: a batch, the newest revision, a second session. */
async function detoursOf(run: Run, key: Key, main: Probe): Promise<Probe[]> {
  const { client } = run
  const ways: [string, Send & { after?: [] }][] = []
  const batching = main.tool && (await orSkip(() => batchRevision(run)))
  if (typeof batching === 'string') ways.push(['in a batch', { revision: batching, after: [] }])
  if (client.revision !== MODERN && (await run.revisions()).includes(MODERN)) {
    ways.push([`in ${MODERN}`, main.tool ? { revision: MODERN } : { revision: MODERN, body: idleRequest(MODERN) }])
  }
  for (const [, { revision }] of ways) await client.sessions.live({ key, revision })
  const session = await client.sessions.spare(key)
  if (session) ways.push(['in a second session', { session }])
  return ways.map(([way, extra]) => variantOf(main, `${main.label} ${way}`, () => extra))
}

export async function companionsOf(run: Run, limit: Limit, key: Key, main: Probe): Promise<Companions> {
  const makers: Record<Aspect, () => Promise<Probe[] | Skip>> = {
    async 'shared-by-keys'() {
      run.assertTakesKeys()
      const [sharer] = sharersOf(run, limit, key)
      const needed = limit.per === 'user' ? 'two keys of one named user' : `a second key of the ${limit.per}`
      return sharer ? [await withKey(run, main, sharer)] : new Skip(`Needs ${needed}.`, 'key')
    },
    async 'shared-by-urls'() {
      const probes = run.target.urls.slice(1).map((url) => variantOf(main, url, () => ({ url })))
      return probes.length > 0 ? probes : new Skip('Needs a second url in the target.', 'url')
    },
    'forwarded-for': async () => [variantOf(main, 'a forged X-Forwarded-For', forgedHeaders)],
    async coverage() {
      const counted = repeatableTools(run, (tool) => countsTraffic(limit) || selects(limit, tool))
      const free = counted.filter((tool) => tool !== main.tool && !tool.declared?.paid && !tool.guessed)
      const others = await toolProbes(run, key, countsTraffic(limit) ? free.slice(0, 1) : free, 0, Infinity)
      const probes = [...(others instanceof Skip ? [] : others), ...(await detoursOf(run, key, main))]
      // A notification has no answer, so only a 429 shows that it was refused.
      const silent = countsTraffic(limit) && limit.refusal === 'http' ? [notificationProbe(run, key)] : []
      return probes.length > 0 ? [...probes, ...silent] : others
    },
    async independent() {
      if (countsNewKeys(limit)) return [await messageProbe(run, key)]
      const { nearest, needed, stranger } = outsidersOf(run, limit, key)
      if (!nearest) return new Skip(`Needs ${needed}.`, 'key')
      const probes = [await withKey(run, main, nearest, 1)]
      const far = stranger && (await orSkip(() => withKey(run, main, stranger, 1)))
      return far && !(far instanceof Skip) ? [...probes, far] : probes
    },
    exempt() {
      const exempt = repeatableTools(run, (tool) => !selects(limit, tool) && !tool.declared?.paid)
      const named = exempt.filter(({ name }) => limit.except?.includes(name))
      return toolProbes(run, key, named.length > 0 ? named : exempt.slice(0, 2), 1)
    },
  }
  const companions: Partial<Companions> = {}
  for (const aspect of [...SHARED, ...APART]) {
    const wanted = appliesTo(aspect, limit) && run.wants(`limits.${aspect}`)
    companions[aspect] = wanted ? await orSkip(makers[aspect]) : []
  }
  return companions as Companions
}
