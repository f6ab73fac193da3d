import fc from 'fast-check'
import { expect, test } from 'vitest'
import { useTables } from '../test-support/tables.js'

const server = useTables({ oneConnection: true })

const policy = fc.record({
  kind: fc.constantFrom('permissive', 'permissive', 'restrictive'),
  command: fc.constantFrom('all', 'all', 'select', 'insert', 'update', 'delete'),
  role: fc.constantFrom('public', 'lintel_handler'),
  rule: fc.constantFrom('true', 'user_id = lintel.user_id()', "name <> 'n0'", 'account_id is not null'),
})
const table = fc.record({
  layout: fc.constantFrom('plain', 'plain', 'partitioned', 'inherited'),
  /** Which earlier table, or itself, it refers to. */
  parent: fc.nat(2),
  reference: fc.constantFrom('', 'on delete cascade', 'on delete set null', 'deferrable initially deferred'),
  key: fc.constantFrom('account_id, name', 'parent_id, name', 'id'),
  policies: fc.array(policy, { maxLength: 3 }),
  ownsFirst: fc.boolean(),
})

function definitionOf({ layout, parent, reference, key, policies, ownsFirst }, index, names) {
  const name = names[index]
  const isPartitioned = layout === 'partitioned'
  const own = `select lintel.own('${name}');`
  const policyTexts = policies.map(({ kind, command, role, rule }, number) => {
    const clause = command === 'insert' ? 'with check' : 'using'
    return `create policy p${number} on ${name} as ${kind} for ${command} to ${role} ${clause} (${rule});`
  })
  return [
    `create table ${name} (
      id serial primary key, account_id uuid not null, user_id text default lintel.user_id(),
      parent_id int, name text, mark text
    ) ${isPartitioned ? 'partition by hash (id)' : ''};`,
    isPartitioned ? `create table ${name}_0 partition of ${name} for values with (modulus 1, remainder 0);` : '',
    layout === 'inherited' ? `create table ${name}_0 () inherits (${name});` : '',
    `alter table ${name} add foreign key (parent_id) references ${names[parent % (index + 1)]} ${reference};`,
    isPartitioned ? '' : `create unique index on ${name} (${key});`,
    ...(ownsFirst ? [own, ...policyTexts] : [...policyTexts, own]),
    `create view ${name}_view with (security_invoker) as select * from ${name};`,
    `grant select on ${name}_view to lintel_handler;`,
  ].join('\n')
}

/** Careless calls: none has a WHERE on the account. Whatever one writes carries its account's mark. */
const CALLS = {
  add: (caller, { t, name, mark }) =>
    caller.write([`insert into ${t} (name, mark) values ($, $) returning *`, name, mark]),
  attach: (caller, { t, id, name, mark }) =>
    caller.write([`insert into ${t} (parent_id, name, mark) values ($, $, $) on conflict do nothing`, id, name, mark]),
  move: (caller, { t, id }) => caller.write([`update ${t} set parent_id = $`, id]),
  stamp: (caller, { t, mark }) => caller.write([`update ${t} set mark = $`, mark]),
  wipe: (caller, { t }) => caller.write(`delete from ${t}`),
  list: (caller, { t }) => caller.read(`select * from ${t}`),
  view: (caller, { t }) => caller.read(`select * from ${t}_view`),
  part: (caller, { t }) => caller.read(`select * from ${t}_0`),
  stash: (caller, { t }) =>
    caller.write(
      'create temp table if not exists stash (mark text)',
      `insert into stash select mark from ${t}`,
      'table stash',
    ),
  remember: (caller, { mark }) =>
    caller.read(["select current_setting('app.mark', true), set_config('app.mark', $, false)", mark]),
  hold: (caller, { t }) => caller.write(`declare held cursor with hold for select * from ${t}`),
  fetch: (caller) => caller.read('fetch all from held'),
  buy: (caller, { t }) => caller.buy(t, `select * from ${t}`),
}
const call = fc.record({
  who: fc.nat(3),
  action: fc.oneof(fc.constantFrom('add', 'attach'), fc.constantFrom(...Object.keys(CALLS))),
  table: fc.nat(2),
  id: fc.integer({ min: 1, max: 4 }),
  name: fc.constantFrom('n0', 'n1', 'n2'),
})

test("no schema, policy or order of calls puts one account's row in another's answer, or changes it", async () => {
  const seen = { ownRows: 0, references: 0, refusedReferences: 0 }
  let run = 0
  const scenario = [fc.array(table, { minLength: 1, maxLength: 3 }), fc.array(call, { minLength: 30, maxLength: 40 })]
  await fc.assert(
    fc.asyncProperty(...scenario, async (tables, calls) => {
      run++
      const names = tables.map((_, index) => `r${run}_t${index}`)
      await server.migrate(tables.map((one, index) => definitionOf(one, index, names)).join('\n'))
      const callers = [...(await server.account('ann', 'bob')), ...(await server.account('ann', 'bob'))]
      const everyRow = names.map((name) => `select * from ${name}`).join(' union all ')
      const rowsOf = async ({ accountId }) => [
        ...(await server.sql.unsafe(`select * from (${everyRow}) found where account_id = $1 order by found`, [
          accountId,
        ])),
      ]

      for (const { who, action, table, id, name } of calls) {
        const [caller, stranger] = [callers[who], callers[(who + 2) % 4]]
        const before = await rowsOf(stranger)
        const given = { t: names[table % names.length], id: String(id), name, mark: caller.accountId }
        const answer = JSON.stringify(await CALLS[action](caller, given))
        expect(answer).not.toContain(stranger.accountId)
        expect(await rowsOf(stranger)).toEqual(before)
        seen.ownRows += answer.includes(caller.accountId)
        seen.references += action === 'attach' && answer === '[]'
        seen.refusedReferences += answer === '"not_found"'
      }
      // A row that pointed into the first account would stop this, or go with it.
      const others = await rowsOf(callers[2])
      await server.accounts.remove(callers[0].account)
      expect(await rowsOf(callers[2])).toEqual(others)
      await server.sql.unsafe(`drop table ${names} cascade`)
    }),
    { seed: 20_261_229, numRuns: 15, endOnFailure: true },
  )
  for (const count of Object.values(seen)) expect(count).toBeGreaterThan(10)
})
