import type { DenialReason } from '../../store/denials.js'
import type { Refusal } from '../refusal.js'

/** A token that was known when its request began, and is unknown now, has been deleted. */
export function reasonOf({ details: { reason } }: Refusal, wasKnown: boolean): DenialReason | undefined {
  return reason === 'unknown' && wasKnown ? 'removed' : reason
}
