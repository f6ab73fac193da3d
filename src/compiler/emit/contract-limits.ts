import type { LimitRule } from '../../definition/limits.js'
import { describeMeter } from '../limits/meters.js'
import { refuses, termsOnPlans } from '../limits/refusals.js'
import type { Model } from '../model.js'
import type { LimitSpec } from '../spec.js'
import { inSeconds } from '../units.js'

export function limitEntries({ rules, spec }: Model): Record<string, object> {
  return Object.fromEntries(
    rules.limits.map((limit) => [limit.name, limitEntry(limit, spec.limits[limit.name] as LimitSpec)]),
  )
}

function limitEntry(limit: LimitRule, written: LimitSpec): object {
  const { meter, rememberMs, retryAfterMs } = limit
  const { algorithm, ...span } = describeMeter(meter).contract
  return {
    counts: limit.counts,
    per: limit.per,
    max: limit.max,
    ...span,
    kind: written.kind,
    tools: written.tools,
    except: written.except,
    refusal: refuses(limit) ? limit.refusal : undefined,
    remember: rememberMs === null ? undefined : inSeconds(rememberMs),
    algorithm,
    // A burst that the spec leaves out must follow the `max` of an overlay that is laid over the contract.
    burst: meter.kind === 'bucket' && written.burst !== undefined ? meter.burst : undefined,
    retryAfter: retryAfterMs && inSeconds(retryAfterMs),
    enforce: limit.enforce,
    upgradeUrl: limit.upgradeUrl,
  }
}

/** Those that can follow the sentence of a refusal. */
export function limitPhrases({ rules: { limits, plans, phrases } }: Model): object {
  const refusing = limits.filter(refuses)
  const terms = refusing.flatMap((limit) => termsOnPlans(limit, plans))
  return {
    ...(terms.some(({ max, capacity }) => capacity !== max) && { burst: phrases.burst }),
    ...(refusing.some(({ upgradeUrl }) => upgradeUrl) && { upgrade: phrases.upgrade }),
  }
}
