import { isObject, valueAt } from '../json.js'
import { defineCheck, defineChecks, withTraits } from '../run/check.js'
import { assertNotForQuota } from '../run/quota-refusals.js'
import type { Run } from '../run/run.js'
import { Play } from '../run/scenarios/play.js'
import { isHiddenFrom } from '../run/scopes.js'
import { demandSoundAnswer } from '../run/soundness.js'
import type { Tool } from '../tools/tool.js'
import { compile } from '../tools/validator.js'
import { advise, demand, Failure, Skip, Warning } from '../verdict.js'
import * as rpc from '../wire/messages.js'
import { codeIn } from '../wire/sentences.js'
import { upstreamRefusalIn } from '../wire/upstream-refusals.js'

/** The tools that the contract declares or, where it names none, all that the server lists. */
export function toolsUnderContract(run: Run): Tool[] {
  const declared = run.tools.filter((tool) => tool.declared)
  return declared.length > 0 ? declared : run.tools
}

export function assertMayFuzz({ fuzz }: Tool): void {
  if (!fuzz) throw new Skip('The contract says fuzz: false.', 'contract')
}

/** A listing that is more careful than the contract, or worded otherwise, misleads less than one that is bolder. */
function adviseAsDeclared({ name, declared, listed }: Tool): void {
  const { kind, destructive, idempotent, openWorld, description } = declared ?? {}
  const promised = {
    readOnlyHint: kind && kind === 'reading',
    destructiveHint: destructive,
    idempotentHint: idempotent,
    openWorldHint: openWorld,
  }
  for (const [hint, value] of Object.entries(promised)) {
    const given = valueAt(listed?.annotations, [hint]) ?? value
    advise(value === undefined || given === value, `${hint}: ${value} for ${name}`, undefined, String(given))
  }
  const words = String(listed?.description ?? '')
  const isWorded = typeof description !== 'string' || words.includes(description.trim())
  advise(isWorded, `the contract's description of ${name}`, undefined, words || 'none')
}

/** The shortest scenario in which the tool gives a result. */
function scenarioServedBy({ contract }: Run, { name }: Tool): string | undefined {
  return Object.entries(contract.scenarios)
    .filter(([, steps]) => steps.some(({ call, refused }) => call === name && !refused))
    .sort(([, a], [, b]) => a.length - b.length)[0]?.[0]
}

export const toolChecks = withTraits({ isOneRequest: true }, [
  defineCheck(
    {
      id: 'tools.listed',
      rule: 'Every declared tool is listed once, with no hint that calls it safer. Other differences, and an odd name, are a warning.',
    },
    async (run) => {
      const names = run.listing.map(({ name }) => name)
      const shown = run.tools.filter((tool) => !isHiddenFrom(run, run.target.key, tool))
      const twice = names.find((name, index) => names.indexOf(name) !== index)
      demand(!twice, 'each name once in tools/list', undefined, `${twice} twice`)
      for (const { name, declared, listed } of shown) {
        demand(listed, `${name} in tools/list`, undefined, names.join(', '))
        const { readOnlyHint, destructiveHint, idempotentHint, openWorldHint } = listed.annotations ?? {}
        const hints = JSON.stringify(listed.annotations)
        demand(
          !(declared?.kind === 'acting' && readOnlyHint),
          `${name} not to claim that it only reads`,
          undefined,
          hints,
        )
        demand(!(declared?.destructive && destructiveHint === false), `${name} to be destructive`, undefined, hints)
        demand(
          !(declared?.idempotent === false && idempotentHint),
          `${name} not to claim to be idempotent`,
          undefined,
          hints,
        )
        demand(!(declared?.openWorld && openWorldHint === false), `${name} to be open-world`, undefined, hints)
      }
      for (const tool of shown) adviseAsDeclared(tool)
      // A contract that gives every tool's input means to describe the whole server.
      const described = Object.values(run.contract.tools)
      const isWhole = described.length > 0 && described.every(({ input }) => input)
      const extra = run.tools.filter(({ declared }) => isWhole && !declared).map(({ name }) => name)
      advise(extra.length === 0, 'no tool that the contract lacks', undefined, extra.join(', '))
      const odd = names.find((name) => !/^[\w.-]{1,128}$/.test(name))
      advise(odd === undefined, 'names of up to 128 letters, digits, dots, dashes and underscores', undefined, odd)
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
    demand(rpc.isDeclined(reply), 'a JSON-RPC error or a tool error', reply)
  }),

  defineChecks(
    {
      id: 'tools.examples',
      rule: "Each tool's example succeeds, with output that matches its schema. If a declared error refuses it, a scenario stands in.",
    },
    toolsUnderContract,
    async (run, tool) => {
      const reply = await run.owner.callExample(tool)
      demandSoundAnswer(run, tool, reply)
      if (rpc.succeeded(reply)) return
      await assertNotForQuota(run, reply)
      if (tool.guessed || !tool.declared?.example) {
        const skip = new Skip(`${tool.name} refused the example that the kit made up.`, 'contract', reply)
        throw skip.among("The kit's own example was refused. A contract can give a better one.")
      }
      const refusal = tool.declared.upstream && upstreamRefusalIn(run.contract, reply)
      if (refusal && !scenarioServedBy(run, tool)) {
        const skip = new Skip(`The upstream answered the example of ${tool.name} with ${refusal}.`, 'contract', reply)
        throw skip.among('The upstream refused the example, as it may. One that it takes would prove more.')
      }
      await run.owner.assertCanPay(tool.cost ?? 0)
      const mayRefuse =
        rpc.isToolError(reply) && (tool.kind === 'acting' || Boolean(refusal) || Boolean(tool.declared.errors?.length))
      demand(mayRefuse, 'a result for the example', reply)
      // An example may name what only some deployments have. A scenario brings all that it needs.
      const scenario = scenarioServedBy(run, tool)
      if (scenario && (refusal || tool.declared.errors?.includes(codeIn(reply) ?? ''))) {
        await new Play(run, scenario).as(run.owner)
        return `Its example met ${codeIn(reply)}, and it gave a result in ${scenario}.`
      }
      advise(false, 'a result for the example, unless a rule of the service forbids it', reply)
    },
  ),
])
