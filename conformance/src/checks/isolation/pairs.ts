import type { JsonObject } from '../../json.js'
import type { Caller } from '../../run/callers/caller.js'
import { perRun } from '../../run/check.js'
import type { Run } from '../../run/run.js'
import type { Tool } from '../../tools/tool.js'
import { orSkip, Skip } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import { differenceOf, type Likeness, likenessOfOutput as see } from '../likeness.js'
import { plantedSigns, revealingTools } from './markers.js'

/** One account's call, whose answer can be recognised wherever it turns up. */
interface Side {
  caller: Caller
  tool: Tool
  input: JsonObject
  /** What shows that a reply, which went to the other account, is this one's. */
  signIn(reply: Reply): Promise<string | undefined>
}

export interface Pair {
  own: Side
  other: Side
  /** Whether the two answers can be told apart. */
  differ: boolean
  /** How long one of them takes alone. */
  usualMs: number
}

type Sample = Omit<Side, 'signIn'> & { usual: Likeness; usualMs: number }

const MOST_TOOLS = 4
/** So many that a tool which answers at random does not pass for one that knows its caller. */
const CONFIRMATIONS = 5

const tookMs = ({ sentAt, receivedAt }: Reply): number => receivedAt - sentAt

/** Reads that the two accounts can make at once. Text that the kit has planted tells their answers apart best. */
export const pairsOf = perRun(async (run): Promise<Pair[]> => {
  run.keyFor('other')
  const marked = await orSkip(() => markedPairs(run))
  if (!(marked instanceof Skip)) return marked
  const usual = await usualPairs(run)
  if (usual.length > 0) return usual
  if (marked.cure !== 'contract') throw marked
  throw new Skip('The server has no reading tool that the kit may call for both accounts.', 'contract')
})

async function markedPairs(run: Run): Promise<Pair[]> {
  const { owner, stranger } = run
  const sideOf = async (caller: Caller, tool: Tool, signs: string[]): Promise<Side> => {
    const signIn = async ({ text, request }: Reply): Promise<string | undefined> =>
      signs.find((sign) => text.includes(sign) && !request.body?.includes(sign))
    return { caller, tool, input: await caller.resources.inputFor(tool), signIn }
  }
  const pairs: Pair[] = []
  for (const tool of await revealingTools(run)) {
    const own = await sideOf(owner, tool, await plantedSigns(run))
    const other = await sideOf(stranger, tool, [stranger.resources.marker])
    const alone = await stranger.call(tool, other.input)
    // What it shows anyway is for isolation.markers to report.
    if (!(await own.signIn(alone))) pairs.push({ own, other, differ: true, usualMs: tookMs(alone) })
  }
  if (pairs.length === 0) throw new Skip('The accounts share what the kit made.', 'contract')
  return pairs
}

/** The same tool where the accounts' answers differ, or else two tools. Slow ones first, as they overlap most. */
async function usualPairs(run: Run): Promise<Pair[]> {
  const reads = run.tools.filter((tool) => tool.example && run.permissions.isHarmless(tool))
  const doubtful = (tool: Tool): number => Number(tool.guessed) + Object.keys(tool.ids).length
  const likeliest = reads.toSorted((a, b) => doubtful(a) - doubtful(b)).slice(0, MOST_TOOLS)
  const owns = await samplesOf(run.owner, likeliest)
  const others = await samplesOf(
    run.stranger,
    owns.map(({ tool }) => tool),
  )
  const pairs = owns.flatMap((own) => others.map((other) => pairOf(own, other)))
  const worth = ({ own, other, differ }: Pair): number => 2 * Number(differ) + Number(own.tool === other.tool)
  const best = Math.max(...pairs.map(worth))
  return pairs
    .filter((pair) => worth(pair) === best)
    .sort((a, b) => b.usualMs - a.usualMs)
    .slice(0, MOST_TOOLS)
}

async function samplesOf(caller: Caller, tools: Tool[]): Promise<Sample[]> {
  const samples: Sample[] = []
  for (const tool of tools) {
    await orSkip(async () => {
      // "Not found" for a placeholder is an answer too, and an empty account has few others.
      const input = tool.example as JsonObject
      const reply = await caller.call(tool, input)
      if (reply.status === 200) samples.push({ caller, tool, input, usual: see(reply), usualMs: tookMs(reply) })
    })
  }
  return samples
}

function pairOf(own: Sample, other: Sample): Pair {
  const differ = differenceOf(own.usual, other.usual) !== undefined
  const isSteady = async (): Promise<boolean> => {
    for (let count = 0; count < CONFIRMATIONS; count++) {
      for (const { caller, tool, input, usual } of [own, other]) {
        if (differenceOf(see(await caller.call(tool, input)), usual)) return false
      }
    }
    return true
  }
  const sideOf = (sample: Sample): Side => ({
    ...sample,
    async signIn(reply) {
      const isIts = differ && reply.status === 200 && !differenceOf(see(reply), sample.usual)
      return isIts && (await isSteady()) ? 'the text that only that call gets' : undefined
    },
  })
  return { own: sideOf(own), other: sideOf(other), differ, usualMs: Math.min(own.usualMs, other.usualMs) }
}
