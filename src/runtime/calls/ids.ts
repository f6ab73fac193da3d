import type { Definition } from '../../definition/definition.js'
import { type JsonObject, placesAt } from '../../definition/json.js'
import type { Database } from '../../store/database.js'
import { LintelError } from '../../store/errors.js'
import { prepareIdCheck, type TableCheck } from '../../store/id-check.js'
import type { Identity } from '../../store/identify.js'
import { Refusal, Refused } from '../refusal.js'
import type { Context } from '../service.js'
import type { Handlers, Tool } from '../tools.js'
import type { Execution } from './execution.js'

interface OwnershipCheck {
  /** Whether the caller may use every one of these ids. */
  allows(ids: string[], execution: Execution): Promise<boolean>
  /** Undefined for a resource that a handler answers for. */
  table: TableCheck | undefined
}

/** A check that was sent beside admission. */
interface Forecast {
  question: string
  /** Undefined if it failed. The call then asks for itself, and meets the failure in its own time. */
  answer: Promise<{ isAllowed: boolean; at: number } | undefined>
}

/** So many checks may be sent for a key that gets no call through, such as one that is over its limit. */
const MOST_UNUSED_FORECASTS = 4
/** A call that has waited longer since the answer asks again. */
const FORECAST_KEEPS_MS = 100

const questionOf = (accountId: string, resource: string, ids: string[]): string =>
  JSON.stringify([accountId, resource, ids])

function valuesAt(input: JsonObject, steps: string[]): unknown[] {
  return placesAt(input, steps)
    .map(({ parent, key }) => parent[key])
    .filter((id) => id !== null)
}

const distinctIds = (values: unknown[]): string[] => [...new Set(values.map(String))]

/** Every declared id is checked before a handler can use it, or anything is held for it. */
export class IdChecks {
  /** By the arguments that they were made for. */
  private readonly forecasts = new WeakMap<JsonObject, Forecast[]>()
  private readonly unusedForecasts = new WeakMap<Identity, number>()

  constructor(private readonly checks: Map<string, OwnershipCheck>) {}

  /** Saves a call a round trip. Neither the caller nor the arguments are checked yet, so none of the service's code runs. */
  anticipate({ ids: declared, rule }: Tool, input: JsonObject, presumed: Identity): void {
    if (!declared.some(({ resource }) => this.checks.get(resource)?.table)) return
    const unused = this.unusedForecasts.get(presumed) ?? 0
    if (unused >= MOST_UNUSED_FORECASTS) return
    this.unusedForecasts.set(presumed, unused + 1)

    const accountId = presumed.account.id
    const forecasts = declared.flatMap(({ steps, resource }): Forecast[] => {
      const values = valuesAt(input, steps)
      if (values.length === 0 || values.some((value) => typeof value === 'object')) return []
      const ids = distinctIds(values)
      const answer = this.checks
        .get(resource)
        ?.table?.ahead(accountId, ids, rule.timeoutMs)
        ?.then(
          (isAllowed) => ({ isAllowed, at: performance.now() }),
          () => undefined,
        )
      return answer ? [{ question: questionOf(accountId, resource, ids), answer }] : []
    })
    this.forecasts.set(input, forecasts)
  }

  async assertOwn(execution: Execution): Promise<void> {
    const { tool, input, identity } = execution.call
    const forecasts = this.forecasts.get(input) ?? []
    this.unusedForecasts.delete(identity)
    for (const { steps, resource } of tool.ids) {
      const ids = distinctIds(valuesAt(input, steps))
      if (ids.length === 0 || !this.checks.has(resource)) continue
      // Repairs may have changed the ids since, and admission the caller.
      const question = questionOf(identity.account.id, resource, ids)
      const foreseen = await forecasts.find((forecast) => forecast.question === question)?.answer
      const isFresh = foreseen && performance.now() - foreseen.at < FORECAST_KEEPS_MS
      const isAllowed = isFresh ? foreseen.isAllowed : await this.checks.get(resource)?.allows(ids, execution)
      if (!isAllowed) throw new Refused(new Refusal('not_found', { values: { resource } }))
    }
  }

  /** The answer to a reference into this table that found no row. One that is no resource's keeps its name to itself. */
  notFoundIn(oid: number): Refusal {
    const [resource = 'id'] = [...this.checks].find(([, check]) => check.table?.oid === oid) ?? []
    return new Refusal('not_found', { values: { resource } })
  }
}

function askHandler(resource: string, handlers: Handlers): OwnershipCheck['allows'] {
  const owns = handlers.owns?.[resource]
  if (typeof owns !== 'function') {
    throw new LintelError(
      'setup',
      `The resource "${resource}" has no table, so the service needs owns: { ${resource} }.`,
    )
  }
  return async (ids, { context }) => {
    // One at a time: a long list of guesses must not become a burst of requests upstream.
    for (const id of ids) if ((await owns(id, context as unknown as Context)) !== true) return false
    return true
  }
}

export async function prepareIdChecks(
  { resources }: Definition,
  handlers: Handlers,
  database: Database,
): Promise<IdChecks> {
  const checks = new Map<string, OwnershipCheck>()
  for (const [resource, rule] of Object.entries(resources)) {
    // The call itself asks the upstream.
    if (rule.ownedBy === 'upstream') continue
    const table = rule.table === null ? undefined : await prepareIdCheck(database, resource, rule.table)
    checks.set(resource, {
      allows: table ? (ids, { session }) => table.allows(session, ids) : askHandler(resource, handlers),
      table,
    })
  }
  return new IdChecks(checks)
}
