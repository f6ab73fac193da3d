import { isObject, listOf } from '../json.js'
import { defineCheck } from '../run/check.js'
import type { Run } from '../run/run.js'
import { validatorFor } from '../tools/validator.js'
import { Failure, Skip, Warning } from '../verdict.js'
import type { Reply } from '../wire/http.js'
import * as rpc from '../wire/messages.js'
import { internalsIn } from './internals.js'

function flawIn(run: Run, reply: Reply): Failure | undefined {
  const leak = internalsIn(reply.text, reply.request.body)
  if (leak) return new Failure(`a refusal without ${leak}`, reply)
  const [message] = listOf(run.client.sendOf(reply)?.body)
  const listed = run.listing.find(({ name }) => name === message?.params?.name)
  if (listed && rpc.isInternalError(reply) && rpc.isRefusal(reply)) {
    return new Warning('a tool error, as clients keep an internal error from the model', reply)
  }
  if (!rpc.isToolError(reply)) return undefined
  if (!/\p{L}/u.test(rpc.wordsOf(reply))) return new Failure('a sentence in the tool error', reply)
  const structured = rpc.resultIn(reply)?.structuredContent
  const clashes =
    isObject(listed?.outputSchema) && structured !== undefined && validatorFor(listed.outputSchema)(structured)
  return clashes
    ? new Warning('no structuredContent against the output schema, on which clients throw', reply)
    : undefined
}

export const plainRefusalsCheck = defineCheck(
  {
    id: 'tools.plain-refusals',
    rule: 'Every refusal of the run says something, and shows no stack trace or SQL.',
    isOneRequest: true,
  },
  async (run) => {
    const tool = run.permissions.harmlessAmong(run.tools.filter((tool) => tool.fuzz && tool.inputMistake({})))
    await run.send({ body: rpc.toolCall('no_such_tool', {}) }).catch(() => undefined)
    if (tool) await run.owner.call(tool, {}).catch(() => undefined)
    const { refusals } = run.client
    if (refusals.length === 0) throw new Skip('The run met no refusal.', 'circumstance')
    const flaws = refusals.flatMap((reply) => flawIn(run, reply) ?? [])
    const worst = flaws.find((flaw) => !(flaw instanceof Warning)) ?? flaws[0]
    if (worst) throw Object.assign(worst, { after: run.occasions.get(worst.reply as Reply) })
    return `Read ${refusals.length} refusals.`
  },
)
