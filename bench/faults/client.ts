import { Agent, type IncomingMessage, request } from 'node:http'
import { text } from 'node:stream/consumers'
import { outcomeOf, type RpcReply, refusalOf, toolCall } from '../lib/messages.js'
import { tokenOf } from '../lib/seed.js'
import type { Observation } from './evidence.js'

export interface Attempt {
  key: number
  tool: string
  args: { tag?: string; maxCredits?: number; prepareMs?: number; commitMs?: number; [name: string]: unknown }
  era?: 'legacy' | 'modern'
  hangUpAfterMs?: number
  /** How long to wait for the answer. */
  patienceMs?: number
}

type Answer = Pick<Observation, 'status' | 'outcome'> & Partial<Observation>

const PATIENCE_MS = 15_000
const agent = new Agent({ keepAlive: true })

/** One parameter of each item in a RateLimit or RateLimit-Policy header. */
function parameterByLimit(header: string | string[] | undefined, name: 'r' | 'q'): Record<string, number> | undefined {
  if (header === undefined) return undefined
  const items = String(header).matchAll(new RegExp(`"([^"]+)";${name}=(\\d+)`, 'g'))
  return Object.fromEntries([...items].map(([, limit, value]) => [limit, Number(value)]))
}

function answerOf({ statusCode, headers }: IncomingMessage, body: string): Answer {
  const reply: RpcReply = JSON.parse(body)
  return {
    status: statusCode as number,
    outcome: outcomeOf(reply),
    retryAfter: headers['retry-after'],
    noteId: reply.result?.structuredContent?.noteId,
    requestId: headers['x-request-id'] as string | undefined,
    charge: reply.result?._meta?.['lintel/charge'],
    credits: reply.result?.structuredContent?.credits as number | undefined,
    limit: refusalOf(reply)?.limit,
    remaining: parameterByLimit(headers.ratelimit, 'r'),
    quotas: parameterByLimit(headers['ratelimit-policy'], 'q'),
  }
}

/** Sends one call, once. Never rejects. */
export async function observe(instance: number, url: string, attempt: Attempt): Promise<Observation> {
  const { key, tool, args, era, hangUpAfterMs } = attempt
  const { headers, body } = toolCall(tokenOf(key), tool, args, era)
  const signal = AbortSignal.timeout(hangUpAfterMs ?? attempt.patienceMs ?? PATIENCE_MS)
  const sentAt = performance.now()
  let answer: Answer
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(url, { method: 'POST', headers, agent, signal }, resolve).on('error', reject).end(body)
    })
    answer = answerOf(response, await text(response))
  } catch {
    answer = { status: null, outcome: hangUpAfterMs !== undefined && signal.aborted ? 'hung-up' : 'no-answer' }
  }
  const { tag, maxCredits, prepareMs = 0, commitMs = 0 } = args
  const workMs = prepareMs + commitMs
  return { instance, key, tool, tag, maxCredits, workMs, sentAt, endedAt: performance.now(), ...answer }
}
