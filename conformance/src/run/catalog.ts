import fc from 'fast-check'
import type { Client } from '../client/client.js'
import type { Send } from '../client/send.js'
import type { Contract } from '../config/contract.js'
import { arbitraryFor } from '../generate/arbitrary.js'
import { gentle } from '../generate/harmless.js'
import { meaningOf } from '../guess/names.js'
import { seemsClosedWorld, seemsToAddressOthers } from '../guess/reach.js'
import { isObject, type JsonObject, listOf, pathOf, withValue } from '../json.js'
import { resolve } from '../tools/schema.js'
import type { ListedTool, Tool } from '../tools/tool.js'
import { validatorFor } from '../tools/validator.js'
import { demand } from '../verdict.js'
import type { Reply } from '../wire/http.js'
import { request, resultIn } from '../wire/messages.js'

/** What stands in for a contract, where the server has none. */
export interface Guesses {
  ids?: Record<string, Tool['ids']>
  /** A tool without hints is what its name says. That may be wrong, so it takes leave to write. */
  trustsNames?: boolean
}

export interface Page {
  tools: ListedTool[]
  reply: Reply
}

const MOST_PAGES = 2000
/** A list that goes round in a circle is given up long before. */
const MOST_IDLE_PAGES = 50

/** Follows the cursors, from each of `urls` to the next. */
export async function pagesOfTools(client: Client, send: Send, urls = [send.url]): Promise<Page[]> {
  const pages: Page[] = []
  const names = new Set<string>()
  let params: JsonObject | undefined
  for (;;) {
    const url = urls[pages.length % urls.length]
    const reply = await client.send({ ...send, url, body: request('tools/list', params) })
    const result = resultIn(reply)
    const named = (tool: unknown): tool is ListedTool => isObject(tool) && typeof tool.name === 'string'
    demand(Array.isArray(result?.tools) && result.tools.every(named), 'a list of named tools from tools/list', reply)
    pages.push({ tools: result.tools, reply })
    if (typeof result.nextCursor !== 'string') return pages
    params = { cursor: result.nextCursor }
    for (const { name } of result.tools) names.add(name)
    const most = Math.min(MOST_PAGES, names.size + MOST_IDLE_PAGES)
    demand(pages.length < most, `tools/list to end within ${most} pages`, reply)
  }
}

export async function listTools(client: Client, send: Send): Promise<ListedTool[]> {
  return (await pagesOfTools(client, send)).flatMap(({ tools }) => tools)
}

export function buildCatalog(contract: Contract, listing: ListedTool[], guesses: Guesses = {}): Tool[] {
  const names = new Set([...Object.keys(contract.tools), ...listing.map(({ name }) => name)])
  // A server that calls some tools closed knows the hint, and means its default for the others.
  const marksClosedWorlds = listing.some(({ annotations }) => annotations?.openWorldHint === false)
  const namedTools = contract.undescribed.map(({ tool }) => tool)
  return [...names].map((name) => {
    const declared = Object.hasOwn(contract.tools, name) ? contract.tools[name] : undefined
    const listed = listing.find((tool) => tool.name === name)
    const described = declared?.kind !== undefined || declared?.example !== undefined
    const { kind, destructive } = natureOf({ name, declared, listed }, contract, described, guesses)
    const isInContract = contract.origin !== undefined && (declared !== undefined || namedTools.includes(name))
    const mayReachOut =
      !isInContract && listed !== undefined && (marksClosedWorlds || !seemsClosedWorld(listed, listing))
    const openWorld = declared?.openWorld ?? (listed?.annotations?.openWorldHint ?? mayReachOut) !== false
    const input = declared?.input ?? (isObject(listed?.inputSchema) ? listed.inputSchema : { type: 'object' })
    const ids = declared?.ids ?? guesses.ids?.[name] ?? {}
    const made = Object.keys(contract.resources).filter((thing) => contract.resources[thing]?.source?.tool === name)
    const tool = {
      name,
      declared,
      listed,
      kind,
      destructive,
      openWorld,
      ids,
      input,
      isPublic:
        kind === 'acting' &&
        (openWorld || !declared?.example || hasAudience(name, [...made, ...Object.values(ids)], contract)),
      makesResource: kind === 'acting' && made.length > 0,
      inputMistake: validatorFor(input),
      output: declared?.output ?? (isObject(listed?.outputSchema) ? listed.outputSchema : undefined),
      fuzz: declared?.fuzz ?? true,
      cost: declared?.paid?.exampleCost ?? declared?.paid?.price,
      takesCap: 'maxCredits' in (resolve(input, input).properties ?? {}),
    }
    return { ...tool, ...(declared?.example ? { example: declared.example, guessed: false } : guessExample(tool)) }
  })
}

function natureOf(
  { name, declared, listed }: Pick<Tool, 'name' | 'declared' | 'listed'>,
  { credits, resources }: Contract,
  described: boolean,
  { trustsNames }: Guesses,
): Pick<Tool, 'kind' | 'destructive'> {
  const { readOnlyHint, destructiveHint, idempotentHint } = listed?.annotations ?? {}
  const deed = trustsNames ? meaningOf(name)?.deed : undefined
  const seemsToRead = credits?.balance?.tool === name || ((deed === 'read' || deed === 'list') && !destructiveHint)
  const kind = declared?.kind ?? ((readOnlyHint ?? seemsToRead) === true ? 'reading' : 'acting')
  const removes = Object.values(resources).some(({ remove }) => remove === name)
  // A tool that nobody describes is taken for destructive, as the specification says. An idempotent maker may overwrite.
  const destructive =
    declared?.destructive ?? (removes || (destructiveHint ?? !(described || (deed === 'make' && !idempotentHint))))
  return { kind, destructive: kind === 'acting' && destructive }
}

/** The first of `touched` is what the tool makes, or else what it works on. */
function hasAudience(name: string, touched: string[], { resources }: Contract): boolean {
  const visibilities = touched.map((resource) => resources[resource]?.visibility)
  if (visibilities[0] === 'members') return true
  if (visibilities.includes('user') || visibilities.includes('owner')) return false
  return visibilities.includes('members') || seemsToAddressOthers(name)
}

function guessExample(tool: Omit<Tool, 'example' | 'guessed'>): Pick<Tool, 'example' | 'guessed'> {
  const pointers = Object.keys(tool.ids).filter((pointer) => !pointer.includes('*'))
  const withIds = (input: JsonObject): JsonObject =>
    pointers.reduce((example, pointer) => withValue(example, pathOf(pointer), 'any'), gentle(tool, input))
  const bare = withIds({})
  if (listOf(tool.input.required).every((name) => String(name) in bare)) {
    return { example: bare, guessed: pointers.length === 0 && tool.inputMistake(bare) !== undefined }
  }
  const samples = fc.sample(arbitraryFor(tool.input, { plain: true }), { seed: 1, numRuns: 20 })
  const sample = samples.filter(isObject).find((input) => !tool.inputMistake(input))
  return { example: sample && withIds(sample), guessed: true }
}
