import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { Secrets } from '../secrets.js'
import { loadTarget } from '../setup/load-target.js'
import { inFolder, kit, runKit } from '../test-support/harness.js'
import { notesContract } from '../test-support/notes-contract.js'
import { startNotesServer } from '../test-support/notes-server.js'
import { Source } from './document.js'
import { Hooks } from './hooks.js'
import { maxFor } from './limit.js'
import { parseContract } from './parse-contract.js'

const HEAD = 'lintel: 1\nname: notes\n'
const contractOf = (text) => parseContract(new Source('c.yaml', HEAD + text))
const targetOf = (text, env = {}) =>
  inFolder(
    { 't.yaml': text },
    async (path) => (await loadTarget(path('t.yaml'), env, new Hooks(), new Secrets())).target,
  )

describe('a contract', () => {
  test('has no defaults', () => {
    expect(contractOf('')).toMatchObject({ http: {}, limits: [], tools: {} })
  })

  test('takes sizes, durations, plans, and the descriptive keys of a spec', () => {
    const { http, limits, scopes } = contractOf(`
instructions: Be kind.
x-team: core
http: { maxBodyBytes: 256 KiB }
scopes: { read: }
limits:
  x-shared: &shared { counts: calls, per: key }
  a: { <<: *shared, max: { free: 6, pro: unlimited }, window: 500ms, description: Fast }
  b: { <<: *shared, max: 1, window: 1m }
  c: { <<: *shared, max: 1, window: 1h }
resources: { note: { table: notes } }`)
    expect(http.maxBodyBytes).toBe(262_144)
    expect(scopes).toEqual({ read: {} })
    expect(limits.map(({ windowMs, isQuota }) => [windowMs, isQuota])).toEqual([
      [500, false],
      [60_000, false],
      [3_600_000, true],
    ])
    expect(['free', 'pro', 'team', undefined].map((plan) => maxFor(limits[0], plan))).toEqual([
      6,
      Infinity,
      Infinity,
      6,
    ])
  })

  test.for([
    ['http:\n  maxBach: 10', 'c.yaml:4:3: http.maxBach is not a known key. The keys here are maxBodyBytes, maxBatch'],
    ['http:\n  maxBodyBytes: 256 KB', 'c.yaml:4:3: http.maxBodyBytes is ambiguous'],
    [
      'limits:\n  a: { counts: calls, per: key, max: 1, window: 60 }',
      'c.yaml:4:41: limits.a.window must be a duration with its unit',
    ],
    [
      'limits:\n  a: { counts: calls, per: team, max: 1, window: 1s }',
      'limits.a.per must be one of key, user, account, ip',
    ],
    ['limits:\n  a: { counts: calls, per: key, max: 1 }', 'c.yaml:4:3: limits.a needs either a window or a period'],
    [
      'plans: [free]\nlimits:\n  a: { counts: calls, per: key, max: { pro: 1 }, period: day }',
      'c.yaml:5:40: limits.a.max.pro is not one of plans',
    ],
    [
      'tools:\n  get:\n    ids: { /id: note }',
      'c.yaml:5:12: tools.get.ids./id names note, which is not under resources',
    ],
    [
      'resources:\n  a: { source: { tool: t, match: "n_\\\\d" } }',
      'c.yaml:4:27: resources.a.source.match needs a group',
    ],
    ['resources:\n  a: { source: { tool: t, match: "(" } }', 'resources.a.source.match is not a pattern'],
    ['resources:\n  a: { source: { tool: t, at: /id, match: (x) } }', 'cannot stand beside at'],
    ['http:\r  maxBatch: "10"', 'c.yaml:4:3: http.maxBatch must be a number, without quotes'],
    ['http:\u00a0{}\ntools: {}', 'no-break space'],
    ['tools:\n  get: {}\n  get: {}', 'c.yaml:5:3: Map keys must be unique'],
  ])('names the line of a mistake: %j', ([text, message]) => {
    expect(() => contractOf(text)).toThrow(message)
  })

  test('lists every mistake at once', () => {
    expect(() => contractOf('one: 1\ntwo: 2')).toThrow(/c.yaml:3:1: one .*\nc.yaml:4:1: two /)
  })

  test('that is fetched may be newer than the kit', async () => {
    const limits = { shiny: { counts: 'messages', per: 'key', max: 1, window: '1s', shimmer: 5 } }
    const server = await startNotesServer(notesContract({ limits, streaming: true }), { enforced: {} })
    const target = { url: server.urls[0], keys: { primary: 'key-primary-one-0a1b2c3d' } }
    const { report, idsOf } = await runKit({ target, args: ['--only', 'door.health,limits.not-too-loose'] })
    await server.close()
    expect(report.warnings).toEqual([
      expect.stringContaining('streaming'),
      expect.stringContaining('limits.shiny.shimmer'),
    ])
    expect([idsOf('passed'), idsOf('skipped')]).toEqual([['door.health'], ['limits.not-too-loose']])
  })
})

describe('a target', () => {
  const URL_LINE = 'url: http://127.0.0.1/mcp\n'
  const variable = (name) => `\${${name}}`

  test('reads the environment, and leaves out what is optional and empty', async () => {
    const keys = `keys:\n  primary:\n    - ${variable('A')}\n    - ${variable('B:-')}\n  scoped: [{ token: "${variable('C:-')}", scopes: [] }]`
    const target = await targetOf(URL_LINE + keys, { A: 'a: #1\n' })
    expect(target.keys).toMatchObject({ primary: [{ token: 'a: #1' }], scoped: [] })
  })

  test.for(['007', '9007199254740993', '12e45', '0x1f', '1.10', '0o17', '1e3'])(
    'keeps the id %s as typed',
    async (id) => {
      const { ids } = await targetOf(`${URL_LINE}auth: none\nids: { note: { own: ${id}, other: 42 } }`)
      expect(ids.note).toEqual({ own: id, other: 42 })
    },
  )

  test('takes a header that holds the primary key for the place of every key', async () => {
    const target = await targetOf(`${URL_LINE}headers: { X-API-Key: secret, X-Team: red }\nkeys: { primary: secret }`)
    expect([target.keyHeader, target.headers]).toEqual(['X-API-Key', { 'X-Team': 'red' }])
  })

  test('takes keys of two plans for two accounts', async () => {
    const { keys } = await targetOf(`${URL_LINE}plan: free\nkeys: { primary: [a, b, { token: c, plan: pro }] }`)
    expect(new Set(keys.primary.map(({ account }) => account)).size).toBe(2)
  })

  test('may come from the setup hook, and be saved with a byte order mark and CRLF', async () => {
    const target = await targetOf(
      `\ufeff${URL_LINE}hooks:\n  setup: "echo 'keys: { primary: fresh }'"\n`.replaceAll('\n', '\r\n'),
    )
    expect(target.key.token).toBe('fresh')
  })

  test.for([
    [`keys:\n  primary: ${variable('NOPE')}`, /t.yaml:3:3: keys.primary reads the variable NOPE, which is empty/],
    [`keys: { primary: [${variable('A')}] }`, /t.yaml:2:\d+: .*put quotes around a variable/],
    ['keys: { other: b }', /t.yaml:2:1: keys needs a primary key/],
    ['keys:\n  primary: a\n  other: a', /t.yaml:4:3: keys.other is the same key as primary/],
    ['auth: none\nkeys: { primary: a }', /t.yaml:3:1: keys would go unused/],
    ['auth: basic', /t.yaml:2:1: auth must be none, or \{ header: NAME \}/],
    ['auth: { header: "X-Key: a" }\nkeys: { primary: a }', /auth.header must be a name/],
    ['keys:\n  primary: Bearer a', /without "Bearer"/],
    ['keys: { primary: a }\nallow: { write: true }', /t.yaml:3:10: allow.write is not a known key/],
    ['hooks: { setup: "echo nope >&2; exit 4" }', /hooks.setup failed \(4\). nope/],
    ['hooks: { setup: "echo \'kees: 1\'" }', /the output of hooks.setup:1:1: kees is not a known key/],
  ])('names the line of a mistake: %j', async ([text, message]) => {
    await expect(targetOf(URL_LINE + text)).rejects.toThrow(message)
  })

  test('that names what the contract lacks cannot run', async () => {
    const target = { url: 'http://127.0.0.1/mcp', allow: { exhaust: ['montly'] }, keys: { primary: 'key' } }
    const { exitCode, err } = await runKit({ target, contract: notesContract() })
    expect([exitCode, err]).toEqual([2, expect.stringMatching(/target.yaml:3:3: allow.exhaust names montly/)])
  })

  test('runs the teardown that the setup hook prints, and then its own', async () => {
    await inFolder({ log: '' }, async (path) => {
      const printed = { keys: { primary: 'fresh' }, hooks: { teardown: `echo printed >> ${path('log')}` } }
      const hooks = { setup: `echo '${JSON.stringify(printed)}'`, teardown: `echo own >> ${path('log')}` }
      await runKit({ target: { url: 'not a url', hooks } })
      expect(readFileSync(path('log'), 'utf8')).toBe('printed\nown\n')
    })
  })

  test('in UTF-16 says so', async () => {
    const files = { 't.yaml': Buffer.from('\ufeffurl: x', 'utf16le') }
    expect((await inFolder(files, (path) => kit(['run', path('t.yaml')]))).err).toContain('Save it as UTF-8')
  })
})
