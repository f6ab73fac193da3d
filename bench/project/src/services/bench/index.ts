import { setTimeout as sleep } from 'node:timers/promises'
import type { Context } from 'lintel'
import { defineService } from '../../../generated/bench/service.js'

async function writeNote(
  { tag, commitMs }: { tag: string; commitMs?: number },
  { sql, requestId }: Pick<Context, 'sql' | 'requestId'>,
  price: number,
): Promise<{ noteId: string }> {
  const [note] = await sql`
    insert into notes (text, request_id, price) values (${tag}, ${requestId}, ${price}) returning id`
  // Even a timer of 0 takes a millisecond.
  if (commitMs) await sleep(commitMs)
  return { noteId: note?.id }
}

export default defineService({
  tools: {
    echo: ({ text }) => ({ text }),
    paid_echo: { cost: () => 1, commit: ({ text }) => ({ text }) },
    async get_credits(_input, { credits }) {
      const { balance, held } = await credits()
      return { balance, held }
    },
    async get_note({ noteId }, { sql }) {
      const [note] = await sql`select text from notes where id = ${noteId}`
      return { text: note?.text }
    },
    create_note: (input, context) => writeNote(input, context, 0),
    buy_note: {
      cost: () => 3,
      prepare: ({ prepareMs }, { signal }) => (prepareMs ? sleep(prepareMs, undefined, { signal }) : undefined),
      commit: (input, context) => writeNote(input, context, context.cost),
    },
  },
})
