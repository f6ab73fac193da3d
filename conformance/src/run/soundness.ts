import { validatorFor } from '../generate/validator.js'
import { isObject } from '../json.js'
import type { Reply } from '../wire/http.js'
import * as rpc from '../wire/messages.js'
import type { Tool } from './catalog.js'
import type { Run } from './run.js'
import { advise, demand } from './verdict.js'

/** Whatever the input was, the answer is a deliberate refusal or a well-formed result. */
export function demandSoundAnswer(run: Run, tool: Tool, reply: Reply): void {
  // The specification allows an internal error, and gives a refusal no status. A contract's tools are held to more.
  const insist: typeof advise = tool.declared ? demand : advise
  demand(rpc.succeeded(reply) || rpc.isDeclined(reply), 'a result or a refusal', reply)
  insist(rpc.succeeded(reply) || rpc.isRefusal(reply), 'a result or a refusal, and no internal error', reply)
  if (!rpc.succeeded(reply)) {
    const crashed = rpc.isSentence(rpc.wordsOf(reply), run.contract.sentences.internal)
    demand(!crashed, "a result or a refusal, not the contract's sentence for an internal error", reply)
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
  if (!tool.output) return
  const structured = rpc.isRecent(run.client.revision) && tool.listed?.outputSchema
  if (!structured && !tool.declared?.output) return
  demand(!structured || result.structuredContent !== undefined, 'structuredContent, as it lists a schema', reply)
  for (const schema of [tool.output, structured]) {
    const mistake = isObject(schema) && validatorFor(schema)(rpc.outputOf(reply))
    demand(!mistake, `output that matches its schema, but ${mistake}`, reply)
  }
}
