import type { Definition } from '../../definition/definition.js'
import { placesAt } from '../../definition/json.js'
import type { Database } from '../../store/database.js'
import { LintelError } from '../../store/errors.js'
import { prepareIdCheck } from '../../store/id-check.js'
import { Refusal, Refused } from '../refusal.js'
import type { Context } from '../service.js'
import type { Handlers } from '../tools.js'
import type { Execution } from './execution.js'

export interface OwnershipCheck {
  /** Whether the caller may use every one of these ids. */
  allows(ids: string[], execution: Execution): Promise<boolean>
  /** The oid of the resource's table. */
  table: number | null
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

export async function prepareOwnershipChecks(
  { resources }: Definition,
  handlers: Handlers,
  database: Database,
): Promise<Map<string, OwnershipCheck>> {
  const checks = new Map<string, OwnershipCheck>()
  for (const [resource, { table }] of Object.entries(resources)) {
    const inTable = table === null ? undefined : await prepareIdCheck(database, resource, table)
    checks.set(resource, {
      allows: inTable ? (ids, { session }) => inTable(session, ids) : askHandler(resource, handlers),
      table: inTable?.table ?? null,
    })
  }
  return checks
}

/** The answer to a reference into this table that found no row. One that is no resource's keeps its name to itself. */
export function notFoundIn(table: number, ownership: Map<string, OwnershipCheck>): Refusal {
  const [resource = 'id'] = [...ownership].find(([, check]) => check.table === table) ?? []
  return new Refusal('not_found', { values: { resource } })
}

/** Every declared id is checked before a handler can use it, or anything is held for it. */
export async function assertOwnIds(execution: Execution): Promise<void> {
  const { tool, input } = execution.call
  for (const { steps, resource } of tool.ids) {
    const given = placesAt(input, steps).map(({ parent, key }) => parent[key])
    const ids = [...new Set(given.filter((id) => id !== null).map(String))]
    const check = execution.runtime.ownership.get(resource) as OwnershipCheck
    if (ids.length > 0 && !(await check.allows(ids, execution))) {
      throw new Refused(new Refusal('not_found', { values: { resource } }))
    }
  }
}
