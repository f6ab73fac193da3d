import { addedInputsOf } from '../../../definition/added-fields.js'
import type { Definition, ToolRule } from '../../../definition/definition.js'
import type { RestCall } from '../../../definition/upstreams.js'
import { type Schema, schemasIn } from '../../schemas-at.js'
import type { AddressOf } from '../address.js'
import type { Ask } from '../answer.js'
import type { Environment } from '../templates.js'
import { failureOf, readAll, type Transport } from '../transport.js'
import { asBlocks, outputReader } from './reply.js'
import { RequestWriter } from './request.js'

interface Parts {
  definition: Definition
  environment: Environment
  address: AddressOf
  transport: Transport
}

/** One request for one call. */
export function askRest(tool: string, call: RestCall, { definition, environment, address, transport }: Parts): Ask {
  const rule = definition.tools[tool] as ToolRule
  const { kind } = rule
  const { input = {}, output } = (definition.documents.contract.tools[tool] ?? {}) as Record<string, Schema | undefined>
  const added = addedInputsOf(rule)
  const fields = schemasIn(input)([]).flatMap(({ properties = {} }) => Object.keys(properties))
  const writer = new RequestWriter(
    call,
    fields.filter((field) => !added.includes(field)),
    environment,
  )
  const asOutput = output && outputReader(call, output)

  return async (args, caller, trip) => {
    const to = address(caller)
    const request = await writer.write(args, caller, to)
    const isRepeatable = kind === 'reading'
    const incoming = await transport.send({
      ...request,
      method: call.method,
      url: to.url,
      signal: caller.signal,
      isRepeatable,
      trip,
    })
    if (incoming.status < 200 || incoming.status > 299) throw await failureOf(incoming)

    // An acting call has happened by now. A reading one whose reply breaks off can simply be made again.
    if (kind === 'acting') trip.effect = 'done'
    const reply = { contentType: incoming.headers['content-type'], bytes: await readAll(incoming) }
    trip.effect = 'done'
    return asOutput ? asOutput(reply) : asBlocks(reply, call, definition.phrases)
  }
}
