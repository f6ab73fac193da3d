import type { Definition, ResourceRule, ToolRule } from './definition.js'

export const takesCost = ({ paid, price }: ToolRule): boolean => paid && price === undefined

export const needsCost = (tool: ToolRule): boolean => takesCost(tool) && !tool.metered

export const needsHandler = (tool: ToolRule): boolean => tool.upstream === undefined

export const needsOwns = ({ table, ownedBy }: ResourceRule): boolean => table === null && ownedBy === undefined

/** Whether `defineService({})` is a whole service. */
export const needsNoCode = ({ tools, resources }: Pick<Definition, 'tools' | 'resources'>): boolean =>
  !Object.values(tools).some(needsHandler) && !Object.values(resources).some(needsOwns)
