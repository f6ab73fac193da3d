import { readFileSync } from 'node:fs'
import MarkdownIt from 'markdown-it'
import { describe, test } from 'vitest'
import { inFolder, kit, listen } from '../test-support/harness.js'
import { notesContract, notesTarget } from '../test-support/notes-contract.js'
import { startNotesServer } from '../test-support/notes-server.js'
import { withoutCommands } from './github.js'
import { placeIn } from './places.js'

/** Runs as a step does, in a workspace that holds the contract unless `env` names another. */
function step(target, args, env) {
  const files = { 'a,b.json': JSON.stringify(notesContract(), null, 2), 't.yaml': target, summary: 'Earlier\n\n' }
  return inFolder(files, async (path) => {
    const runner = { GITHUB_ACTIONS: 'true', GITHUB_WORKSPACE: path(''), GITHUB_STEP_SUMMARY: path('summary'), ...env }
    const { out, err } = await kit(['run', path('t.yaml'), '--contract', path('a,b.json'), ...args], { env: runner })
    const lines = `${out}\n${err}`.split(/[\r\n]/)
    const commands = lines.filter((line) => line.trim().startsWith('::') || line.includes('##['))
    const contractLine = (command) => files['a,b.json'].split('\n')[/line=(\d+)/.exec(command)[1] - 1].trim()
    return { commands, contractLine, summary: readFileSync(path('summary'), 'utf8') }
  })
}

async function stepOnNotes(fault, only, env) {
  const server = await startNotesServer(notesContract(), { fault })
  const outcome = await step(notesTarget(server.urls, { hooks: {} }), ['--only', only], env)
  await server.close()
  return outcome
}

describe.concurrent('under GitHub Actions', () => {
  test("a failure is annotated at the contract's line, and added to the summary", async ({ expect }) => {
    const { commands, contractLine, summary } = await stepOnNotes('batch-one-longer', 'batch.size')
    expect(commands).toEqual([
      expect.stringMatching(/^::error file=a%2Cb.json,line=\d+,title=batch.size::Rule: .*%0AExpected/),
    ])
    expect(contractLine(commands[0])).toBe('"maxBatch": 4,')
    expect(summary).toMatch(
      /^Earlier\n\n<h2>Failed: .*not a verdict on the whole.*batch.size.*Coverage by area.*sha256 \w{64}/s,
    )
  })

  test('a contract outside the workspace gives no file', async ({ expect }) => {
    const { commands } = await stepOnNotes('no-health', 'door.health', { GITHUB_WORKSPACE: import.meta.dirname })
    expect(commands).toEqual([expect.stringMatching(/^::error title=door.health::/)])
  })

  test("a server's text becomes no command and no markup", async ({ expect }) => {
    const text = '##[error]x\n::error::y\r::stop-commands::z\n\n<img src=x> [a](http://b.test) ![c](d) @e **f** `g`'
    const server = await listen((request, response) => {
      if (request.method === 'GET') response.end(JSON.stringify({ lintel: 1, name: text, [text]: 1 }))
      else response.writeHead(401).end(text)
    })
    const { commands, summary } = await step({ url: server.origin, keys: { primary: 'a-key-of-mine' } }, [])
    await server.close()
    expect(commands.map((line) => /^::\w+ (file|title)=/.exec(line)?.[0])).toEqual([
      '::error title=',
      '::warning file=',
    ])
    expect(commands.join()).not.toContain('##[')
    const page = new MarkdownIt({ html: true, linkify: true }).render(summary)
    expect(page).toContain('img src=x')
    expect(page).not.toMatch(/<(img|a|strong)\b/)
  })

  test('only', async ({ expect }) => {
    const { commands, summary } = await stepOnNotes('no-health', 'door.health', { GITHUB_ACTIONS: undefined })
    expect([commands, summary]).toEqual([[], 'Earlier\n\n'])
  })
})

test('what the runner would take for a command is spelled otherwise', ({ expect }) => {
  expect(withoutCommands('a::b\n \u200b::c\r::d #\u00ad#[e]')).toBe(
    'a::b\n \u200b:\\u003ac\r:\\u003ad #\u00ad#\\u005be]',
  )
})

test.for([
  ['isolation.foreign-id:translate/glossary/*/noteId', 'tools.translate'],
  ['isolation.unique-names:note', 'resources.note'],
  ['limits.not-too-loose:get_note', 'limits.get_note'],
  ['scenarios.passes:one', 'scenarios.one'],
  ['door.body-size:chunked', 'http.maxBodyBytes'],
  ['auth.no-key', undefined],
])('%s is about %s', ([id, place], { expect }) => {
  expect(placeIn(notesContract({ limits: { get_note: {} }, scenarios: { one: [] } }), id)?.join('.')).toBe(place)
})
