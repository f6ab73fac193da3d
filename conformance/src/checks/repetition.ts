import { listOf } from '../json.js'
import type { Run } from '../run/run.js'
import type { Outcome } from '../run/runner.js'
import { Failure } from '../verdict.js'
import type { Reply } from '../wire/http.js'
import { differenceOf, type Likeness, likenessOfReply } from './likeness.js'

/** Sending it again changes nothing and costs nothing. */
function isHarmless(run: Run, reply: Reply): boolean {
  const send = run.client.sendOf(reply)
  if (!send || (send.key && !send.key.account) || reply.request.headers['mcp-session-id']) return false
  const called = listOf(send.body).map(({ params }) => run.tools.find(({ name }) => name === params?.name))
  return called.every((tool) => !tool || run.permissions.isHarmless(tool))
}

/** Whether the failure's request, sent by itself once the run has cleaned up, gets the same answer. */
export async function repeatsAlone(run: Run, { check, verdict }: Outcome): Promise<boolean> {
  const reply = verdict instanceof Failure ? verdict.reply : undefined
  if (!check.isOneRequest || !reply || !isHarmless(run, reply)) return false
  const again = async (): Promise<Likeness> =>
    likenessOfReply(await run.client.send({ ...run.client.sendOf(reply), session: {} }))
  try {
    const [found, first] = [likenessOfReply(reply), await again()]
    return !differenceOf(found, first) || !differenceOf(found, first, await again())
  } catch {
    return false
  }
}
