import { orSkip, Skip } from '../verdict.js'
import type { Reply } from '../wire/http.js'
import { succeeded } from '../wire/messages.js'
import { probeQuotas, quietCapBehind } from './quotas.js'
import type { Run } from './run.js'
/** Skips unless the tool error is known not to be a quota's. Where no plain read can tell, the tool's example must work. */
export async function assertNotForQuota(run: Run, reply: Reply | undefined): Promise<void> {
  const unproven = (await probeQuotas(run, reply)) ?? quietCapBehind(run, reply)
  if (!unproven) return
  const { limit, key, tool } = unproven
  const example = await orSkip(() => run.callerFor(key).callExample(run.tool(tool), { key, purpose: 'rehearsal' }))
  if (example instanceof Skip || !succeeded(example)) {
    throw new Skip(`Refused, and ${limit.name} may be used up.`, 'circumstance', reply)
  }
}
