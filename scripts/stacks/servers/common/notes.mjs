// The product that every server offers. It has no faults of its own, so what the kit finds is the stack's.
import { randomInt } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { z } from 'zod'
import { READ, WRITE } from './accounts.mjs'

export const SERVER_INFO = { name: 'notes', version: '1.0.0' }

/** As a database would take. Without it, two calls never overlap. */
const READ_LATENCY_MS = 10

export class Refusal extends Error {}

const notesByAccount = new Map()

function notesOf(account) {
  if (!notesByAccount.has(account)) notesByAccount.set(account, new Map())
  return notesByAccount.get(account)
}

function find(account, noteId) {
  const note = notesOf(account).get(noteId)
  if (!note) throw new Refusal('There is no such note.')
  return note
}

const noteId = z.string().min(1).max(64).describe('The id that create_note gave.')
const note = z.object({ noteId: z.string(), text: z.string() })

export const TOOLS = [
  {
    name: 'create_note',
    description: 'Saves a note.',
    scope: WRITE,
    annotations: { readOnlyHint: false, destructiveHint: false, openWorldHint: false },
    input: z.object({ text: z.string().min(1).max(500).describe('What the note says.') }),
    output: note,
    async run(account, { text }) {
      const made = { noteId: `n_${randomInt(1e11, 1e12)}`, text }
      notesOf(account).set(made.noteId, made)
      return made
    },
    inWords: ({ noteId }) => `Created note ${noteId}.`,
  },
  {
    name: 'get_note',
    description: 'Reads a note.',
    scope: READ,
    annotations: { readOnlyHint: true, openWorldHint: false },
    input: z.object({ noteId }),
    output: note,
    async run(account, { noteId }) {
      await sleep(READ_LATENCY_MS)
      return find(account, noteId)
    },
    inWords: ({ noteId, text }) => `Note ${noteId} says: ${text}`,
  },
  {
    name: 'list_notes',
    description: 'Lists notes, the newest first.',
    scope: READ,
    annotations: { readOnlyHint: true, openWorldHint: false },
    input: z.object({ limit: z.number().int().min(1).max(100).optional().describe('How many. 50 if left out.') }),
    output: z.object({ notes: z.array(note) }),
    async run(account, { limit = 50 }) {
      await sleep(READ_LATENCY_MS)
      return { notes: [...notesOf(account).values()].reverse().slice(0, limit) }
    },
    inWords: ({ notes }) => notes.map(({ noteId, text }) => `${noteId}: ${text}`).join('\n') || 'There are no notes.',
  },
  {
    name: 'delete_note',
    description: 'Deletes a note.',
    scope: WRITE,
    annotations: { readOnlyHint: false, destructiveHint: true, openWorldHint: false },
    input: z.object({ noteId }),
    output: z.object({ noteId: z.string() }),
    async run(account, { noteId }) {
      notesOf(account).delete(find(account, noteId).noteId)
      return { noteId }
    },
    inWords: ({ noteId }) => `Deleted note ${noteId}.`,
  },
]

/** In the words that the official SDKs and mcp-lite share. */
export const describe = ({ description, annotations, input, output }) => ({
  description,
  annotations,
  inputSchema: input,
  outputSchema: output,
})

const toolError = (text) => ({ isError: true, content: [{ type: 'text', text }] })

export async function resultOf(tool, account, args) {
  try {
    const value = await tool.run(account, args)
    return { content: [{ type: 'text', text: JSON.stringify(value) }], structuredContent: value }
  } catch (error) {
    if (error instanceof Refusal) return toolError(error.message)
    throw error
  }
}

/** SDK 1.x has no scopes for single tools, so each handler looks at the key of its own request. */
export function registerScopedTools(server) {
  for (const tool of TOOLS) {
    server.registerTool(tool.name, describe(tool), (args, { authInfo }) =>
      authInfo.scopes.includes(tool.scope)
        ? resultOf(tool, authInfo.clientId, args)
        : toolError(`This key lacks the scope ${tool.scope}.`),
    )
  }
}
