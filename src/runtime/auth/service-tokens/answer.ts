import type { Definition } from '../../../definition/definition.js'
import { isObject } from '../../../definition/json.js'
import { isPlainText, LONGEST_TEXT } from '../../../store/plain-text.js'
import type { Vouched } from '../../../store/service-tokens.js'

/** A shorter token is no secret, and may be part of an id by chance. */
const SHORTEST_SECRET = 16

/** It names the field and never the value, which may be the token. */
class MalformedAnswer extends Error {
  override name = 'MalformedAnswer'
}

function textAt(field: string, value: unknown): string {
  const text = Number.isSafeInteger(value) || typeof value === 'bigint' ? String(value) : value
  if (isPlainText(text)) return text
  throw new MalformedAnswer(
    `${field} must be a whole number or one line of text, 1 to ${LONGEST_TEXT} characters long.`,
  )
}

/** The service's key store may know scopes that the spec does not. */
function scopesIn(scopes: unknown, definition: Definition): string[] {
  const declared = Object.keys(definition.scopes)
  if (scopes === undefined) return declared
  if (Array.isArray(scopes) && scopes.every((scope) => typeof scope === 'string')) {
    return declared.filter((scope) => scopes.includes(scope))
  }
  throw new MalformedAnswer('scopes must be a list of strings, or left out for every scope.')
}

/** Null for a refusal. Throws for anything that is neither that nor a caller. */
export function checkedAnswer(answer: unknown, token: string, definition: Definition): Vouched | null {
  if (answer === undefined || answer === null || answer === false) return null
  if (!isObject(answer) || !isObject(answer.account)) {
    throw new MalformedAnswer('It must return { account: { externalId }, key }, or nothing.')
  }
  const stored = (field: string, value: unknown): string => {
    const text = textAt(field, value)
    if (token.length < SHORTEST_SECRET || !text.includes(token)) return text
    throw new MalformedAnswer(`${field} must not hold the token, since it is stored.`)
  }
  const { externalId, name, plan } = answer.account
  const key = answer.key === token ? token : textAt('key', answer.key)
  return {
    externalId: stored('account.externalId', externalId),
    accountName: stored('account.name', name ?? externalId),
    plan: plan == null ? null : stored('account.plan', plan),
    key,
    shownKey: key.includes(token) ? '' : key,
    user: answer.user == null ? null : stored('user', answer.user),
    scopes: scopesIn(answer.scopes, definition),
  }
}
