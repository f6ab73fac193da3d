import { isDeepStrictEqual } from 'node:util'
import { isObject, leavesOf, pointerTo, valueAt } from '../json.js'
import type { Tool } from '../tools/tool.js'
import { validatorFor } from '../tools/validator.js'
import { advise, demand, Failure } from '../verdict.js'
import type { Reply } from '../wire/http.js'
import * as rpc from '../wire/messages.js'
import { withoutFences } from '../wire/sentences.js'
import { upstreamTroubleIn } from '../wire/upstream-refusals.js'
import type { Context } from './context.js'

/** Many clients show the model only the text, so it must not tell another story. Unless `isWhole`, it may tell less. */
export function demandTextAgrees(reply: Reply, { isWhole = false } = {}): void {
  const result = rpc.resultIn(reply)
  if (!isObject(result?.structuredContent)) return
  const { _untrusted, _untrustedNotice, ...structured } = result.structuredContent
  const inText = rpc.jsonTextIn(result)
  demand(isObject(inText) || !isWhole, 'a first text block that is structuredContent as JSON', reply)
  if (!isObject(inText)) return
  const promised = isWhole && Object.keys(structured).length > 0 ? leavesOf(structured) : []
  for (const [path] of [...leavesOf(inText), ...promised]) {
    const [told, meant] = [valueAt(inText, path), valueAt(structured, path)]
    const isAside = meant === undefined && (!isWhole || String(path[0]).startsWith('_untrusted'))
    const agrees = isDeepStrictEqual(told, meant) || isDeepStrictEqual(withoutFences(told), meant)
    if (agrees || isAside || (!isWhole && path.length === 0)) continue
    const received = [told, meant].map((value) => JSON.stringify(value)?.slice(0, 200) ?? 'nothing').join(' against ')
    throw new Failure(`the text to agree with structuredContent at ${pointerTo(path) || 'the root'}`, reply, received)
  }
}

/** Whatever the input was, the answer is a deliberate refusal or a well-formed result. */
export function demandSoundAnswer(run: Context, tool: Tool, reply: Reply): void {
  // The specification allows an internal error, and gives a refusal no status. A contract's tools are held to more.
  const insist: typeof advise = tool.declared ? demand : advise
  demand(rpc.succeeded(reply) || rpc.isDeclined(reply), 'a result or a refusal', reply)
  insist(rpc.succeeded(reply) || rpc.isRefusal(reply), 'a result or a refusal, and no internal error', reply)
  if (!rpc.succeeded(reply)) {
    const crashed = rpc.isSentence(rpc.wordsOf(reply), run.contract.sentences.internal)
    demand(!crashed, "a result or a refusal, not the contract's sentence for an internal error", reply)
    const trouble = tool.declared?.upstream && upstreamTroubleIn(run.contract, reply)
    demand(!trouble, 'a result or a refusal from the upstream', reply, trouble)
    // 400 is how the newest revision refuses parameters; the others are about size and payment, not the tool.
    const excused = [402, 413, ...(run.client.revision === rpc.MODERN ? [400] : [])]
    insist(reply.status === 200 || excused.includes(reply.status), "a tool's refusal under status 200", reply)
    return
  }
  const result = rpc.resultIn(reply)
  demand(Array.isArray(result?.content), 'a result with a list of content', reply)
  const isWellFormed = (block: unknown): boolean =>
    isObject(block) && typeof block.type === 'string' && (block.type !== 'text' || typeof block.text === 'string')
  demand(result.content.every(isWellFormed), 'a type in each block of content, and text in each text block', reply)
  if (tool.declared?.jsonText ?? run.contract.jsonText) demandTextAgrees(reply, { isWhole: true })
  if (!tool.output) return
  const structured = rpc.isRecent(run.client.revision) && tool.listed?.outputSchema
  if (!structured && !tool.declared?.output) return
  demand(!structured || result.structuredContent !== undefined, 'structuredContent, as it lists a schema', reply)
  for (const schema of [tool.output, structured]) {
    const mistake = isObject(schema) && validatorFor(schema)(rpc.outputOf(reply))
    demand(!mistake, `output that matches its schema, but ${mistake}`, reply)
  }
}
