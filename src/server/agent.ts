import { setTimeout as sleep } from 'node:timers/promises'
import { NEWEST_LEGACY_REVISION } from '../definition/revisions.js'
import type { ToolResult } from '../runtime/calls/result.js'
import type { ContentBlock, FileContent, Seeder, ToolTypes } from '../runtime/service.js'

export type Fetch = (request: Request) => Response | Promise<Response>

export interface CallError {
  code: string
  /** The sentence. */
  message: string
  retryAfter?: number
}

export type Outcome<Output> =
  | { ok: true; status: number; output: Output; content: ContentBlock[]; error?: undefined }
  | { ok: false; status: number; error: CallError; output?: undefined }

/** Calls tools with one key, as an agent would. */
export interface Agent<Tools extends ToolTypes = ToolTypes> extends Seeder<Tools> {
  /** Like `call`, but a refusal is returned, not thrown. */
  attempt<Name extends keyof Tools & string>(
    tool: Name,
    input: Tools[Name]['input'],
  ): Promise<Outcome<Tools[Name]['output']>>
}

interface Answer {
  result?: ToolResult & { _meta?: { 'lintel/error'?: Omit<CallError, 'message'> } }
  error?: { message: string; data: Omit<CallError, 'message'> }
}

function refusedWith(what: string, { code, message, retryAfter }: CallError): Error {
  return Object.assign(new Error(`${what} was refused (${code}): ${message}`), { code, retryAfter })
}

async function outcomeOf(response: Response): Promise<Outcome<unknown>> {
  const { status } = response
  const { result, error } = (await response.json()) as Answer
  if (error) return { ok: false, status, error: { ...error.data, message: error.message } }
  const { content, structuredContent, _meta } = result as NonNullable<Answer['result']>
  const refusal = _meta?.['lintel/error']
  if (refusal) return { ok: false, status, error: { ...refusal, message: (content[0] as { text: string }).text } }
  return { ok: true, status, output: structuredContent ?? content, content }
}

export function createAgent<Tools extends ToolTypes>(
  fetch: Fetch,
  { url, name, token }: { url: string; name: string; token: string | null },
): Agent<Tools> {
  const headers = {
    ...(token !== null && { authorization: `Bearer ${token}` }),
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
    'mcp-protocol-version': NEWEST_LEGACY_REVISION,
  }

  async function attempt(tool: string, input: unknown): Promise<Outcome<unknown>> {
    const body = JSON.stringify({
      jsonrpc: '2.0',
      id: 1,
      method: 'tools/call',
      params: { name: tool, arguments: input },
    })
    return outcomeOf(await fetch(new Request(url, { method: 'POST', headers, body })))
  }

  return {
    name,
    attempt,
    async call(tool, input) {
      const outcome = await attempt(tool, input)
      if (!outcome.ok) throw refusedWith(tool, outcome.error)
      return outcome.output
    },
    async upload(uploadUrl: string, { bytes, contentType }: FileContent) {
      const response = await fetch(
        new Request(uploadUrl, { method: 'PUT', headers: { 'content-type': contentType }, body: bytes }),
      )
      if (!response.ok) throw refusedWith('The upload', (await outcomeOf(response)).error as CallError)
    },
  }
}

/** An agent for seeding, which waits out a sliding limit where a test would want to see it. */
export function patient(agent: Agent): Seeder {
  return {
    ...agent,
    async call(tool, input) {
      for (;;) {
        const outcome = await agent.attempt(tool, input)
        if (outcome.ok) return outcome.output
        if (outcome.error.code !== 'rate_limited') throw refusedWith(tool, outcome.error)
        await sleep((outcome.error.retryAfter ?? 1) * 1000)
      }
    },
  }
}
