import { createHmac } from 'node:crypto'
import type { AuthRules } from '../../definition/definition.js'
import { type Identity, proofOfNoToken } from '../../store/identify.js'

/** Who a caller without a key is. */
export type Anonymous = (address: string) => Identity

/** The ids are made from the address and stored nowhere. They are salted, since logs and the audit trail show them. */
export function anonymousCallers({ scopes, plan }: NonNullable<AuthRules['anonymous']>, salt: string): Anonymous {
  const proof = proofOfNoToken()
  const held = Object.freeze([...scopes]) as string[]
  return (address) => {
    const hex = createHmac('sha256', salt).update(address).digest('hex')
    const id = hex.replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5')
    const account = Object.freeze({ id, name: 'anonymous', externalId: null, plan })
    return { proof, keyId: id, isApp: false, isAnonymous: true, user: null, scopes: held, account }
  }
}
