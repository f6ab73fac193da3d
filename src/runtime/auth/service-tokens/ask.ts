import type { Definition } from '../../../definition/definition.js'
import type { Vouched } from '../../../store/service-tokens.js'
import { describeError, type Logger } from '../../log.js'
import { outageRefusal, type Refusal } from '../../refusal.js'
import { spellingsOfSecret } from '../../scrub.js'
import type { Authenticate } from '../../service.js'
import { checkedAnswer } from './answer.js'

/** Null is a refusal of the token. A `Refusal` is an outage, and says nothing of the token. */
export type Ask = (token: string) => Promise<Vouched | null | Refusal>

/** Runs the service's `authenticate`, and stops waiting for it at the deadline even if it ignores its signal. */
export function askerOf(authenticate: Authenticate, definition: Definition, log: Logger): Ask {
  const { storeTimeoutMs } = definition.http
  const { plans } = definition

  return async (token) => {
    const controller = new AbortController()
    let timer: NodeJS.Timeout | undefined
    const deadline = new Promise<never>((_resolve, reject) => {
      timer = setTimeout(() => {
        const overrun = new Error(`authenticate overran its ${storeTimeoutMs} ms (http.storeTimeout).`)
        // First, so that a hook which answers its abort with nothing has refused no token.
        reject(overrun)
        controller.abort(overrun)
      }, storeTimeoutMs)
    })
    try {
      const answer = await Promise.race([deadline, authenticate(token, { signal: controller.signal })])
      const vouched = checkedAnswer(answer, token, definition)
      if (vouched?.plan && plans.length > 0 && !plans.includes(vouched.plan)) {
        log.warn({ plan: vouched.plan, inForce: plans[0] }, 'authenticate named a plan that the spec does not have')
      }
      return vouched
    } catch (error) {
      log.error({ error: describeError(error, spellingsOfSecret(token)) }, 'authenticate failed')
      return outageRefusal('unavailable', definition)
    } finally {
      clearTimeout(timer)
    }
  }
}
