import fc from 'fast-check'
import type { Contract, DeclaredTool, Kind } from '../config/contract.js'
import { arbitraryFor } from '../generate/arbitrary.js'
import { type Validator, validatorFor } from '../generate/validator.js'
import { isObject, type JsonObject, listOf, pathOf, withValue } from '../json.js'
import type { Client, Send } from '../wire/client.js'
import { request, resultIn } from '../wire/messages.js'
import { demand } from './verdict.js'

export interface ListedTool {
  name: string
  description?: string
  inputSchema?: JsonObject
  outputSchema?: JsonObject
  annotations?: { readOnlyHint?: boolean; destructiveHint?: boolean; openWorldHint?: boolean }
}

/** A tool as the contract declares it, with the gaps filled from `tools/list`. */
export interface Tool {
  name: string
  declared?: DeclaredTool
  listed?: ListedTool
  kind: Kind
  destructive: boolean
  openWorld: boolean
  /** An acting tool that is some resource's source. */
  makesResource: boolean
  ids: Record<string, string>
  input: JsonObject
  inputMistake: Validator
  output?: JsonObject
  example?: JsonObject
  /** The kit made the example up, so the server may well refuse it. */
  guessed: boolean
  cost?: number
}

const MOST_PAGES = 50

export async function listTools(client: Client, send: Send): Promise<ListedTool[]> {
  const tools: ListedTool[] = []
  let cursor: unknown
  for (let page = 1; ; page++) {
    const reply = await client.send({ ...send, body: request('tools/list', page > 1 ? { cursor } : undefined) })
    const result = resultIn(reply)
    const named = (tool: unknown): tool is ListedTool => isObject(tool) && typeof tool.name === 'string'
    demand(Array.isArray(result?.tools) && result.tools.every(named), 'a list of named tools from tools/list', reply)
    tools.push(...result.tools)
    cursor = result.nextCursor
    if (typeof cursor !== 'string') return tools
    demand(page < MOST_PAGES, `tools/list to end within ${MOST_PAGES} pages`, reply)
  }
}

export function buildCatalog(contract: Contract, listing: ListedTool[]): Tool[] {
  const names = new Set([...Object.keys(contract.tools), ...listing.map(({ name }) => name)])
  const removers = Object.values(contract.resources).flatMap(({ remove }) => listOf(remove))
  const sources = Object.values(contract.resources).map(({ source }) => source?.tool)
  return [...names].map((name) => {
    const declared = Object.hasOwn(contract.tools, name) ? contract.tools[name] : undefined
    const listed = listing.find((tool) => tool.name === name)
    const hints = listed?.annotations ?? {}
    const readsBalance = contract.credits?.balance?.tool === name
    const kind = declared?.kind ?? ((hints.readOnlyHint ?? readsBalance) === true ? 'reading' : 'acting')
    // A tool that nobody describes is taken for destructive, as the specification says.
    const described = declared?.kind !== undefined || declared?.example !== undefined
    const destructive = declared?.destructive ?? (removers.includes(name) || (hints.destructiveHint ?? !described))
    const input = declared?.input ?? (isObject(listed?.inputSchema) ? listed.inputSchema : { type: 'object' })
    const tool = {
      name,
      declared,
      listed,
      kind,
      destructive: kind === 'acting' && destructive,
      openWorld: declared?.openWorld ?? (kind === 'acting' && hints.openWorldHint === true),
      makesResource: kind === 'acting' && sources.includes(name),
      ids: declared?.ids ?? {},
      input,
      inputMistake: validatorFor(input),
      output: declared?.output ?? (isObject(listed?.outputSchema) ? listed.outputSchema : undefined),
      cost: declared?.paid?.exampleCost,
    }
    return { ...tool, ...(declared?.example ? { example: declared.example, guessed: false } : guessExample(tool)) }
  })
}

function guessExample(tool: Pick<Tool, 'ids' | 'input' | 'inputMistake'>): Pick<Tool, 'example' | 'guessed'> {
  const pointers = Object.keys(tool.ids).filter((pointer) => !pointer.includes('*'))
  const withIds = (input: JsonObject): JsonObject =>
    pointers.reduce((example, pointer) => withValue(example, pathOf(pointer), 'any'), input)
  const bare = withIds({})
  if (listOf(tool.input.required).every((name) => String(name) in bare)) {
    return { example: bare, guessed: pointers.length === 0 && tool.inputMistake(bare) !== undefined }
  }
  const samples = fc.sample(arbitraryFor(tool.input, { plain: true }), { seed: 1, numRuns: 20 })
  const sample = samples.filter(isObject).find((input) => !tool.inputMistake(input))
  return { example: sample && withIds(sample), guessed: true }
}
