import type { Identity } from '../../store/identify.js'
import type { Envelope } from '../protocol/messages.js'
import type { Errand } from '../protocol/method.js'

function isMet({ satisfiedBy }: Errand['needs'][number], { scopes }: Identity): boolean {
  return satisfiedBy.some((scope) => scopes.includes(scope))
}

export function missingScopes({ needs }: Errand, identity: Identity): string[] {
  return needs.filter((need) => !isMet(need, identity)).map((need) => need.scope)
}

export function lacksScope({ messages }: Envelope, identity: Identity): boolean {
  return messages.some(({ errand }) => errand?.needs.some((need) => !isMet(need, identity)))
}

/** Whether the request asks for something that an anonymous caller may not do. */
export function needsSignIn(envelope: Envelope, anonymous: Identity): boolean {
  return lacksScope(envelope, anonymous) || envelope.messages.some(({ errand }) => errand?.needsAccount)
}
