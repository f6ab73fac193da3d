import { setTimeout as sleep } from 'node:timers/promises'
import { defineService } from '../../../generated/notes/service.js'

/** Lets a test in this process hold a handler at a `gate:NAME` step, and see what it did. */
export const probes = { gates: new Map(), aborted: [] }

const steps = {
  sleep: (_context, ms) => sleep(Number(ms)),
  gate: (_context, name) => probes.gates.get(name)(),
  throw: (_context, message) => Promise.reject(new Error(`failed on ${message}`)),
  refuse: ({ refuse }, who) => Promise.reject(refuse('note_locked', { who, until: '2030-01-01T00:00:00Z' })),
  undeclared: ({ refuse }) => Promise.reject(refuse('not_text')),
  upstream: ({ refuse }) => Promise.reject(refuse('upstream_limited', { retryAfter: 7 })),
  sqlRefuse: ({ sql }, code) => sql`select lintel.refuse(${code}, ${{ who: 'the database', until: 'noon' }})`,
  write: ({ sql }) => sql`insert into notes (text) values ('extra')`,
  writeAs: ({ sql }, account) => sql`insert into notes (text, account_id) values ('planted', ${account})`,
  wipe: ({ sql }) => sql`delete from notes`,
  truncate: ({ sql }) => sql`truncate notes`,
  peek: ({ sql }) => sql`select * from lintel.keys`,
  members: ({ sql }) => sql`select * from lintel.members()`,
  castText: ({ sql }) => sql`select text::uuid from notes order by position desc limit 1`,
  swallow: ({ sql }) => sql`select 1 / 0`.catch(() => {}),
  forget: ({ sql }) => void sql`select 1 / 0`,
  pgSleep: ({ sql }, seconds) => sql`select pg_sleep(${seconds})`,
  progress: ({ progress }, value) => progress(Number(value), 100, `at ${value}`),
  attach: ({ attach }) => attach({ type: 'resource_link', uri: 'https://example.com/a', name: 'a' }),
  watch: ({ signal }, name) => signal.addEventListener('abort', () => probes.aborted.push(name)),
  badOutput: () => {},
}

async function run(script, context) {
  for (const step of script) {
    const [name, ...value] = step.split(':')
    await steps[name](context, value.join(':'))
  }
}

async function write({ text = 'bought', title = null, script }, context) {
  const [{ id }] = await context.sql`insert into notes (title, text) values (${title}, ${text}) returning id`
  await run(script, context)
  return { noteId: script.includes('badOutput') ? 5 : id }
}

const fileActions = {
  async store(files, file) {
    const id = await files.store(file)
    return { id, url: files.link(id, { filename: 'a "b"\r\n.txt' }).url }
  },
  publish: async (files, file) => ({ url: (await files.publish(file)).url }),
  await: (files, file) => files.createUpload(file).then(({ id, url }) => ({ id, url })),
  link: (files, _file, id) => ({ url: files.link(id).url }),
  read: async (files, _file, id) => ({ text: (await files.read(id))?.bytes.toString() }),
  remove: (files, _file, id) => files.remove([id]).then(() => ({})),
}

export default defineService({
  tools: {
    echo: (input) => ({ json: JSON.stringify(input) }),
    async whoami(_input, { account, user, sql }) {
      const [row] = await sql`select lintel.user_id()`
      return { account: account.name, plan: account.plan, user: user ?? '', sqlUser: row.user_id ?? '' }
    },
    async get_credits(_input, { credits }) {
      const { balance, held, usedToday } = await credits()
      return { balance, held, usedToday }
    },
    list_notes: async (_input, { sql }) => ({ notes: await sql`select text from notes order by position` }),
    get_note: async ({ noteId }, { sql }) => (await sql`select text from notes where id = ${noteId}`)[0],
    get_ticket: ({ ticketId }) => `Ticket ${ticketId}`,
    inspect: ({ script }, context) => run(script, context).then(() => 'done'),
    create_note: write,
    buy_note: {
      cost: ({ price }) => price,
      prepare: ({ before }, context) => run(before, context),
      commit(input, context) {
        if (input.charge !== undefined) context.charge(input.charge)
        return write(input, context)
      },
    },
    async keep_file({ action, text, contentType, script }, context) {
      const result = await fileActions[action](context.files, { bytes: Buffer.from(text), contentType }, text)
      await run(script, context)
      return result
    },
  },
  owns: { ticket: (id, { account }) => id.startsWith(`${account.name}/`) },
  checkUpload({ bytes }, { refuse }) {
    if (bytes.includes(0)) throw refuse('not_text')
  },
  async onAccountCreated({ account, sql }) {
    if (account.name.startsWith('welcome')) await sql`insert into notes (text) values (${`Hello, ${account.name}`})`
    if (account.name === 'welcome-broken') throw new Error('The hook failed.')
  },
})
