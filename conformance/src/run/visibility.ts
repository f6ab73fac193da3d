import type { Contract } from '../config/contract.js'
import type { Key } from '../config/target.js'

/** Hidden from other accounts. */
export function isPrivate({ resources }: Contract, resource: string): boolean {
  return resources[resource]?.visibility !== 'members'
}

/** Hidden from the other users of its account too. */
export function isPersonal({ resources }: Contract, resource: string): boolean {
  return resources[resource]?.visibility === 'user'
}

export function hasPersonalResources(contract: Contract): boolean {
  return Object.keys(contract.resources).some((resource) => isPersonal(contract, resource))
}

/** Keys that name no user may be of several. */
export function isSameUser(a: Key, b: Key): boolean {
  return a === b || (a.account === b.account && a.user !== undefined && a.user === b.user)
}
