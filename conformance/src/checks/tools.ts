import { compile, validatorFor } from '../generate/validator.js'
import { isObject, parseJson, valueAt } from '../json.js'
import type { Tool } from '../run/catalog.js'
import { defineCheck, defineChecks } from '../run/check.js'
import { assertNotForQuota } from '../run/quotas.js'
import type { Run } from '../run/run.js'
import { advise, demand, Failure, Skip, Warning } from '../run/verdict.js'
import type { Reply } from '../wire/http.js'
import * as rpc from '../wire/messages.js'
import { internalsIn } from './internals.js'

/** The tools that the contract declares or, where it names none, all that the server lists. */
export function toolsUnderContract(run: Run): Tool[] {
  const declared = run.tools.filter((tool) => tool.declared)
  return declared.length > 0 ? declared : run.tools
}

/** Whatever the input was, the answer is a deliberate refusal or a well-formed result. */
export function demandSoundAnswer(run: Run, tool: Tool, reply: Reply): void {
  demand(rpc.succeeded(reply) || rpc.isRefusal(reply), 'a result or a refusal', reply)
  if (!rpc.succeeded(reply)) {
    const crashed = rpc.isSentence(rpc.wordsOf(reply), run.contract.sentences.internal)
    demand(!crashed, "a result or a refusal, not the contract's sentence for an internal error", reply)
    // 400 is how the newest revision refuses parameters; the others are about size and payment, not the tool.
    const excused = [402, 413, ...(run.client.revision === rpc.MODERN ? [400] : [])]
    demand(reply.status === 200 || excused.includes(reply.status), "a tool's refusal under status 200", reply)
    return
  }
  const result = rpc.resultIn(reply)
  demand(Array.isArray(result?.content), 'a result with a list of content', reply)
  if (!tool.output) return
  const structured = run.client.revision !== rpc.BATCHING && tool.listed?.outputSchema
  demand(!structured || result.structuredContent !== undefined, 'structuredContent, as it lists a schema', reply)
  for (const schema of [tool.output, structured]) {
    const mistake = isObject(schema) && validatorFor(schema)(rpc.outputOf(reply))
    demand(!mistake, `output that matches its schema, but ${mistake}`, reply)
  }
}

export const toolChecks = [
  defineCheck(
    { id: 'tools.listed', rule: 'Every declared tool is listed once, and its hints agree.', needs: 'tools' },
    async (run) => {
      const names = run.listing.map(({ name }) => name)
      const twice = names.find((name, index) => names.indexOf(name) !== index)
      demand(!twice, 'each name once in tools/list', undefined, `${twice} twice`)
      for (const { name, declared, listed } of run.tools) {
        demand(listed, `${name} in tools/list`, undefined, names.join(', '))
        const { readOnlyHint, destructiveHint } = listed.annotations ?? {}
        const hints = JSON.stringify(listed.annotations)
        demand(
          !(declared?.kind === 'acting' && readOnlyHint),
          `${name} not to claim that it only reads`,
          undefined,
          hints,
        )
        demand(!(declared?.destructive && destructiveHint === false), `${name} to be destructive`, undefined, hints)
      }
    },
  ),

  defineCheck({ id: 'tools.schemas', rule: 'Every listed schema is JSON Schema for an object.' }, async (run) => {
    for (const { name, inputSchema, outputSchema } of run.listing) {
      const objectsOnly = run.client.revision === rpc.MODERN ? [inputSchema] : [inputSchema, outputSchema]
      for (const schema of outputSchema === undefined ? [inputSchema] : [inputSchema, outputSchema]) {
        const rooted = isObject(schema) && (schema.type === 'object' || !objectsOnly.includes(schema))
        demand(rooted, `type: object at the root of the schemas of ${name}`, undefined, String(JSON.stringify(schema)))
        const compiled = compile(schema)
        // A pattern may be sound in the server's own language.
        const Verdict = compiled instanceof SyntaxError ? Warning : Failure
        if (compiled instanceof Error) throw new Verdict(`a valid schema for ${name}`, undefined, compiled.message)
      }
    }
  }),

  defineCheck({ id: 'tools.unknown-tool', rule: 'A call of a tool that does not exist is refused.' }, async (run) => {
    const reply = await run.send({ body: rpc.toolCall('no_such_tool', {}) })
    demand(rpc.isRefusal(reply), 'a JSON-RPC error or a tool error', reply)
  }),

  defineChecks(
    { id: 'tools.examples', rule: "Each tool's example succeeds, with output that matches its schema." },
    toolsUnderContract,
    async (run, tool) => {
      const reply = await run.owner.callExample(tool)
      demandSoundAnswer(run, tool, reply)
      if (rpc.succeeded(reply)) return
      await assertNotForQuota(run, reply)
      if (tool.guessed || !tool.declared?.example) {
        throw new Skip(`Needs an example for ${tool.name} in the contract.`, 'contract', reply)
      }
      await run.owner.assertCanPay(tool.cost ?? 0)
      const mayRefuse = rpc.isToolError(reply) && (tool.kind === 'acting' || Boolean(tool.declared.errors?.length))
      demand(mayRefuse, 'a result for the example', reply)
      advise(false, 'a result for the example, unless a rule of the service forbids it', reply)
    },
  ),
]

export const plainRefusalsCheck = defineCheck(
  { id: 'tools.plain-refusals', rule: 'Every refusal of the run says something, and shows no stack trace or SQL.' },
  async (run) => {
    const tool = run.tools.find((tool) => tool.kind === 'reading' && tool.inputMistake({}) && !tool.declared?.paid)
    await run.send({ body: rpc.toolCall('no_such_tool', {}) }).catch(() => undefined)
    if (tool) await run.owner.call(tool, {}).catch(() => undefined)
    const { refusals } = run.client
    if (refusals.length === 0) throw new Skip('The run met no refusal.', 'circumstance')
    for (const reply of refusals) {
      const leak = internalsIn(reply.text, reply.request.body)
      demand(!leak, `a refusal without ${leak}`, reply)
      demand(!rpc.isToolError(reply) || /\p{L}/u.test(rpc.wordsOf(reply)), 'a sentence in the tool error', reply)
    }
    for (const reply of refusals.filter((reply) => rpc.isToolError(reply))) {
      const name = valueAt(parseJson(reply.request.body ?? ''), ['params', 'name'])
      const schema = run.listing.find((listed) => listed.name === name)?.outputSchema
      const structured = rpc.resultIn(reply)?.structuredContent
      const clashes = isObject(schema) && structured !== undefined && validatorFor(schema)(structured)
      advise(!clashes, 'no structuredContent against the output schema, on which clients throw', reply)
    }
    return `Read ${refusals.length} refusals.`
  },
)
