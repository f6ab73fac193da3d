import { isObject, own, parsePointer } from '../json.js'
import { schemasAt } from '../schema/walk.js'
import type { ResourceSpec } from '../spec.js'
import { change, compareEntries, harmless } from './changes.js'
import type { Change, Contract, ContractResource, ContractTool } from './contract.js'

const AUDIENCE: Record<ResourceSpec['visibility'], number> = { user: 0, owner: 1, members: 2 }

/** As the kit reads a contract that does not say. */
const visibilityOf = (resource: ContractResource | undefined): ResourceSpec['visibility'] =>
  resource?.visibility ?? 'owner'

const narrows = (before: ContractResource | undefined, after: ContractResource | undefined): boolean =>
  AUDIENCE[visibilityOf(after)] < AUDIENCE[visibilityOf(before)]

export function compareResources(before: Contract, after: Contract): Change[] {
  return compareEntries('resources', before.resources, after.resources, () => false, compareResource)
}

function compareResource(before: ContractResource, after: ContractResource, path: string): Change[] {
  const [older, newer] = [visibilityOf(before), visibilityOf(after)]
  const apart = { visibility: null, source: null, ownedBy: null }
  const rest = [
    ...compareSource(before.source, after.source, `${path}.source`),
    ...compareOwner(before, after, `${path}.ownedBy`),
    ...harmless({ ...before, ...apart }, { ...after, ...apart }, path),
  ]
  if (older === newer) return rest
  const narrowed = narrows(before, after)
  const message = `${narrowed ? 'narrowed' : 'widened'} from ${older} to ${newer}`
  return [change(narrowed, `${path}.visibility`, message), ...rest]
}

function compareOwner(before: ContractResource, after: ContractResource, path: string): Change[] {
  if (before.ownedBy === after.ownedBy) return []
  return [change(false, path, `the upstream ${after.ownedBy ? 'now' : 'no longer'} answers for its ids`)]
}

/** Only the kit uses a source, so no change to one breaks an agent. */
function compareSource(before: ContractResource['source'], after: ContractResource['source'], path: string): Change[] {
  const [older, newer] = [before, after].map((source) => {
    if (!isObject(source)) return 'none'
    return 'scenario' in source ? `the scenario ${source.scenario}` : `the tool ${source.tool}`
  })
  return older === newer ? harmless(before, after, path) : [change(false, path, `changed from ${older} to ${newer}`)]
}

/** An id that was taken is `not_found` once its field is checked, or is checked as another resource. */
export function compareIds(
  before: ContractTool,
  after: ContractTool,
  path: string,
  [oldContract, newContract]: readonly [Contract, Contract],
): Change[] {
  return Object.keys({ ...before.ids, ...after.ids }).flatMap((pointer) => {
    const [older, newer] = [own(before.ids, pointer), own(after.ids, pointer)]
    if (older === newer) return []
    if (newer === undefined) return [change(false, path, `${pointer} is no longer checked`)]
    if (older === undefined) {
      const wasUnchecked = before.ids !== undefined && schemasAt(before.input ?? {}, parsePointer(pointer)).length > 0
      return [change(wasUnchecked, path, `${pointer} must now be an id of ${newer}`)]
    }
    const isRenamed = !own(newContract.resources, older) && !own(oldContract.resources, newer)
    const breaking = !isRenamed || narrows(own(oldContract.resources, older), own(newContract.resources, newer))
    return [change(breaking, path, `${pointer} is now an id of ${newer}, not of ${older}`)]
  })
}
