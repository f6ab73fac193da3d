import { randomUUID } from 'node:crypto'
import { beforeAll } from 'vitest'
import { useServer } from './server.js'
import { serviceOf } from './upstream.js'

const number = { type: 'number' }
const text = { type: 'string' }
const paidTool = (paid) => ({
  description: 'Works.',
  kind: 'acting',
  paid,
  input: { properties: { cost: number, use: number, wait: text, ending: text } },
  output: { properties: { budget: number } },
})

const waiting = new Map()

async function prepare({ wait }, { budget }) {
  await waiting.get(wait)?.(budget)
}

async function commit({ use, ending }, { budget, charge, sql }) {
  await sql`select 1`
  try {
    if (use !== undefined) charge(use)
  } catch (error) {
    if (ending === 'wrap') throw new Error('The export failed.', { cause: error })
    if (ending === 'settle for less') charge(budget)
    else if (ending !== 'swallow') throw error
  }
  if (ending === 'fail') throw new Error('The work failed.')
  return { budget }
}

const cost = (input) => input.cost

/** One paid tool of each kind, under these `limits` and `credits`. Call it where a file's hooks are declared. */
export function pricedService({ limits = {}, credits = {} }) {
  const spec = {
    plans: ['free', 'pro', 'none'],
    limits,
    credits,
    tools: {
      quoted: paidTool({ exampleCost: 0 }),
      metered: paidTool({ metered: true, exampleCost: 0 }),
      metered_quoted: paidTool({ metered: true, exampleCost: 0 }),
      metered_plain: paidTool({ metered: true, exampleCost: 0 }),
      priced: paidTool({ price: 3 }),
      priced_plain: paidTool({ price: 3 }),
      status: { description: 'Shows the credits.', kind: 'reading' },
    },
  }
  const tools = {
    quoted: { cost, prepare, commit },
    metered: { prepare, commit },
    metered_quoted: { cost, prepare, commit },
    metered_plain: commit,
    priced: { prepare, commit },
    priced_plain: commit,
    status: async (_input, context) => JSON.stringify(await context.credits()),
  }
  return serviceOf(spec, { tools })
}

/** Its database's clock stands still at `start`, until `setClock` moves it. */
export function usePricedServer(service, start) {
  const server = useServer(service)
  server.setClock = (time) => server.sql`update clock set now = ${new Date(time).getTime() * 1000}`
  beforeAll(async () => {
    await server.sql.unsafe(`
      create table clock as select 0::bigint as now;
      create or replace function lintel.clock() returns bigint language sql volatile return (select now from public.clock)`)
    await server.setClock(start)
  })
  return server
}

export const statusOf = async (caller) => JSON.parse((await caller.call('status')).sentence)

export const chargeOf = ({ result }) => result._meta['lintel/charge']?.credits

/** Resolves once the call has its hold and waits, with `finish` to let it go on, or else with its `refusal`. */
export function begin(caller, tool, input) {
  const wait = randomUUID()
  return new Promise((resolve) => {
    waiting.set(wait, (budget) => new Promise((goOn) => resolve({ budget, finish: () => goOn() ?? reply })))
    const reply = caller.call(tool, { ...input, wait }).finally(() => waiting.delete(wait))
    reply.then((refusal) => resolve({ refusal }))
  })
}
