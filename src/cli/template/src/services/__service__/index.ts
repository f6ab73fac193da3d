import type { CommonRefusals, Context } from 'lintel'
import { defineService } from '../../../generated/__service__/service.js'

interface Note {
  noteId: string
  text: string
}

const FEWEST_WORDS = 3

async function readNote(noteId: string, { sql, refuse }: Context<CommonRefusals<'note'>>): Promise<Note> {
  const [note] = await sql<Note>`select id as "noteId", text from notes where id = ${noteId}`
  // Lintel has checked the id, but another call may have deleted the note since.
  if (!note) throw refuse('not_found', { resource: 'note' })
  return note
}

export default defineService({
  tools: {
    // No query names the account: `sql` sees only the caller's rows.
    async list_notes({ limit }, { sql }) {
      return { notes: await sql<Note>`select id as "noteId", text from notes order by created_at desc limit ${limit}` }
    },

    get_note: ({ noteId }, context) => readNote(noteId, context),

    async create_note({ text }, { sql }) {
      const noteId = crypto.randomUUID()
      await sql`insert into notes (id, text) values (${noteId}, ${text})`
      return { noteId }
    },

    async delete_note({ noteId }, { sql }) {
      await sql`delete from notes where id = ${noteId}`
      return { noteId }
    },

    // The cost is held first, and charged only if the call succeeds.
    summarize_note: {
      cost: () => 2,
      // Slow work, such as calling a model, goes here. No database connection is held meanwhile.
      async prepare({ noteId }, context) {
        const { text } = await readNote(noteId, context)
        if (text.trim().split(/\s+/).length < FEWEST_WORDS) {
          throw context.refuse('note_too_short', { least: FEWEST_WORDS })
        }
        return text.split(/(?<=[.!?])\s/)[0] ?? text
      },
      // What this writes is committed together with the charge.
      commit: (_input, _context, summary) => ({ summary }),
    },

    get_credits: async (_input, { credits }) => ({ balance: (await credits()).balance }),
  },
})
