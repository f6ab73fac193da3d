import { type Cap, type Kind, maxFor, selects } from '../config/limit.js'
import type { Key } from '../config/target.js'
import type { Demand } from './pacer.js'

/** The kit's calls that are in flight under one limit, for one key, user, account or address. */
interface Row {
  taken: number
  /** A call got no answer, so the server may be running it still. */
  hasStraggler: boolean
  waiting: (() => void)[]
}

/** Keeps the kit inside the limits on running calls. A batch's calls run in turn, so a request takes one seat. */
export class Seats {
  readonly #limits: Cap[]
  readonly #rows = new Map<string, Row>()

  constructor(
    caps: Cap[],
    private readonly kinds: Map<string, Kind>,
  ) {
    this.#limits = caps.filter(({ counts, enforce }) => counts === 'running' && enforce !== false)
  }

  /** Those under which the request needs a seat. A limit of 0 has none to wait for. */
  limitsOn({ key, tools }: Demand): Cap[] {
    return this.#limits.filter((limit) => {
      const max = maxFor(limit, key?.plan)
      const isSelected = tools.some((name) => selects(limit, { name, kind: this.kinds.get(name) ?? 'acting' }))
      return isSelected && max > 0 && Number.isFinite(max)
    })
  }

  /** Waits for a seat under each limit but `except`. Call the result when the request has ended. */
  async take(demand: Demand, except?: Cap): Promise<(outcome: { isAnswered: boolean }) => void> {
    const rows: Row[] = []
    // Every request takes its seats in the contract's order, so none waits for another in a circle.
    for (const limit of this.limitsOn(demand)) {
      const row = this.#rowOf(limit, demand.key)
      while (limit !== except && row.taken >= maxFor(limit, demand.key?.plan)) {
        await new Promise<void>((wake) => row.waiting.push(wake))
      }
      row.taken++
      rows.push(row)
    }
    return ({ isAnswered }) => {
      for (const row of rows) {
        row.taken--
        row.hasStraggler ||= !isAnswered
        for (const wake of row.waiting.splice(0)) wake()
      }
    }
  }

  hasStraggler(limit: Cap, key: Key): boolean {
    return this.#rowOf(limit, key).hasStraggler
  }

  #rowOf({ name, per }: Cap, key: Key | undefined): Row {
    const holder = { ip: '', key: key?.token, account: key?.account, user: `${key?.account}/${key?.user}` }[per]
    const id = `${name}/${holder}`
    if (!this.#rows.has(id)) this.#rows.set(id, { taken: 0, hasStraggler: false, waiting: [] })
    return this.#rows.get(id) as Row
  }
}
