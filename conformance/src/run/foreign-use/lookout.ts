import { randomInt } from 'node:crypto'
import { leavesOf, pathOf } from '../../json.js'
import { outputOf, succeeded } from '../../wire/messages.js'
import type { Run } from '../run.js'
import { isPrivate } from '../visibility.js'
import { foreignUse } from './suspicion.js'

/** Of a random length, so that of two runs which fail together, one goes on while the other still watches. */
const GLANCE = [150, 900] as const
const PAUSE = 100
/** A server may take this long to show what the kit itself has done. */
const LAG = 2000
const LONGEST_WATCH = 4000
const MOST_WATCHES = 8
const BETWEEN_WATCHES = 2000
const MOST_LISTS = 3

/** Something that only a holder of the account's keys can change. */
interface Gauge {
  label: string
  read(): Promise<string | undefined>
  last?: string
  /** One that differs at each reading shows nothing: the reading itself may be what moves it. */
  hasRested?: boolean
}

/** Only ids are compared, since links and times change by themselves. */
function listsOf(run: Run): Gauge[] {
  const { contract, tools, permissions, owner } = run
  const idFields = Object.entries(contract.resources).flatMap(([name, { source }]) => {
    // What a reading tool finds, such as a notice, comes from others.
    const isMadeByOwner = tools.some((tool) => tool.name === source?.tool && tool.kind === 'acting')
    return isPrivate(contract, name) && isMadeByOwner && source?.at ? pathOf(source.at).slice(-1) : []
  })
  const showsIds = (schema: unknown): boolean =>
    leavesOf(schema).some(([path]) => idFields.some((id) => path.includes(id)))
  const lists = tools.filter((tool) => permissions.isPlainRead(tool) && showsIds(tool.output))
  return lists.slice(0, MOST_LISTS).map((tool) => ({
    label: `What ${tool.name} shows`,
    async read() {
      const reply = await owner.call(tool, tool.example ?? {})
      const ids = leavesOf(outputOf(reply)).filter(([path]) => idFields.includes(String(path.at(-1))))
      return succeeded(reply) ? String(ids.map(([, id]) => id).sort()) : undefined
    },
  }))
}

function gaugesOf(run: Run): Gauge[] {
  const balance = { label: 'The balance', read: async () => String(await run.owner.balance()) }
  return [...(run.contract.credits?.balance ? [balance] : []), ...listsOf(run)]
}

/** Pauses the run after a suspicious failure, to see whether the account changes while the kit only reads. */
export class Lookout {
  #watches = 0
  #lastEndedAt = Number.NEGATIVE_INFINITY

  constructor(private readonly run: Run) {}

  /** For between checks. The other user may be idle at first, so this watches now and then, a few times in all. */
  async watchIfDue(): Promise<void> {
    const isDue = this.#watches < MOST_WATCHES && performance.now() - this.#lastEndedAt > BETWEEN_WATCHES
    if (!isDue || foreignUse(this.run).evidence) return
    this.#watches++
    // Whatever stops a reading is for the checks to report.
    foreignUse(this.run).evidence = await this.#watch().catch(() => undefined)
    this.#lastEndedAt = performance.now()
  }

  async #watch(): Promise<string | undefined> {
    const gauges = gaugesOf(this.run)
    const startedAt = performance.now()
    let length = randomInt(...GLANCE)
    while (gauges.length > 0 && performance.now() - startedAt < length) {
      // Twice in a row, so that even a busy gauge is seen at rest.
      for (const gauge of gauges.flatMap((each) => [each, each])) {
        const { last } = gauge
        gauge.last = await gauge.read()
        if (last === undefined || gauge.last === undefined) continue
        if (gauge.last === last) gauge.hasRested = true
        else if (!gauge.hasRested || performance.now() - startedAt < LAG) length = LONGEST_WATCH
        else return `${gauge.label} changed while the kit only read.`
      }
      await this.run.progress.wait(PAUSE, 'signs of other users of the keys')
    }
    return undefined
  }
}
