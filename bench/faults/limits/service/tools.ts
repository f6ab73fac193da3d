import { writeSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Context, MeteredContext } from 'lintel'

interface Note {
  tag: string
  prepareMs: number
  commitMs: number
}

interface Rendering extends Note {
  wants: number
  insists: boolean
}

/** Straight to the log's file, which outlives both a kill and an outage. All processes share the monotonic clock. */
function logRun({ requestId, account }: Context): void {
  const at = Number(process.hrtime.bigint()) / 1e6
  writeSync(1, `${JSON.stringify({ run: requestId, account: account.name, port: Number(process.env.PORT), at })}\n`)
}

const prepare = ({ prepareMs }: Note, { signal }: Context): Promise<void> => sleep(prepareMs, undefined, { signal })

async function writeNote(note: Note, { sql, requestId }: Context, price: number): Promise<{ noteId: string }> {
  const [written] = await sql`
    insert into notes (text, request_id, price) values (${note.tag}, ${requestId}, ${price}) returning id`
  await sleep(note.commitMs)
  return { noteId: written?.id }
}

export const tools = {
  look: () => 'Seen.',
  search: () => 'Found.',
  ask: () => 'Answered.',
  async export({ prepareMs }: { prepareMs: number }, context: Context): Promise<string> {
    logRun(context)
    // It ignores its signal, and so goes on after its client has hung up.
    await sleep(prepareMs)
    logRun(context)
    return 'Exported.'
  },
  buy_note: { cost: () => 3, prepare, commit: (note: Note, context: Context) => writeNote(note, context, 3) },
  render: {
    prepare,
    async commit(rendering: Rendering, context: MeteredContext): Promise<{ noteId: string; credits: number }> {
      const credits = rendering.insists ? rendering.wants : Math.min(rendering.wants, context.budget)
      // The note comes first, so that a charge above the budget has something to roll back.
      const written = await writeNote(rendering, context, credits)
      context.charge(credits)
      return { ...written, credits }
    },
  },
}
