import { change, harmless } from './changes.js'
import type { Change, Contract } from './contract.js'

export function compareToolLists(before: Contract, after: Contract): Change[] {
  if (!before.toolList || !after.toolList) return []
  const [older = 'all', newer = 'all'] = [before.toolList.show, after.toolList.show]
  // An OAuth client cannot ask for the scope of a tool that it does not see.
  const shown =
    older === newer ? [] : [change(newer === 'allowed', 'toolList.show', `changed from ${older} to ${newer}`)]
  return [...shown, ...comparePages(before, after)]
}

const firstPageOf = ({ tools = {}, toolList }: Contract): string[] => Object.keys(tools).slice(0, toolList?.pageSize)

/** While the list was one page, a client that follows no cursor saw all of it. */
function comparePages(before: Contract, after: Contract): Change[] {
  const [older, newer] = [firstPageOf(before), new Set(firstPageOf(after))]
  const wasWhole = older.length === Object.keys(before.tools ?? {}).length
  const moved = older.find((name) => Object.hasOwn(after.tools ?? {}, name) && !newer.has(name))
  if (!wasWhole || !moved) return harmless(before.toolList?.pageSize, after.toolList?.pageSize, 'toolList.pageSize')
  return [change(true, 'toolList.pageSize', `the list now has pages, and ${moved} is not on the first`)]
}
