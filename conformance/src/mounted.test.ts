import { describe, test } from 'vitest'
import { listen, runKit } from './test-support/harness.js'
import { KEYS, notesContract } from './test-support/notes-contract.js'
import { startNotesServer } from './test-support/notes-server.js'

const CONTRACT = '/.well-known/lintel-contract.json'
const keys = { primary: Object.keys(KEYS)[0] }

/** Runs the kit on /agents/mcp of an app that has `pages`, and a page of HTML for any other path. */
async function runMounted({ served = notesContract(), fault, pages = {}, only, ...options }) {
  const asked = []
  const host = ({ url }, response) => {
    asked.push(url)
    if (pages[url]) response.end(JSON.stringify(pages[url]))
    else response.writeHead(404, { 'content-type': 'text/html' }).end('<pre>    at route (/srv/app.js:1:1)</pre>')
  }
  const server = await startNotesServer(served, { fault, mount: '/agents', host })
  const [url] = server.urls
  const outcome = await runKit({ target: { url, keys }, args: ['--only', only], ...options }).finally(server.close)
  return { ...outcome, asked, origin: new URL(url).origin }
}

describe.concurrent('a server that is mounted under a path', () => {
  test('gives its contract, health and OAuth metadata, and its host is asked nothing', async ({ expect }) => {
    const { report, idsOf, troubles, asked, origin } = await runMounted({
      pages: { [CONTRACT]: notesContract({ name: 'another' }) },
      only: 'door.,protocol.,auth.oauth-metadata,tools.plain-refusals',
    })
    expect(report.contract).toMatchObject({ name: 'notes-mcp', source: `${origin}/agents${CONTRACT}` })
    expect(idsOf('passed')).toEqual(expect.arrayContaining(['door.health', 'auth.oauth-metadata']))
    expect([troubles, asked]).toEqual([[], []])
  })

  test('is compared with a given contract by its own', async ({ expect }) => {
    const pages = { [CONTRACT]: notesContract({ name: 'another' }) }
    const { report } = await runMounted({ pages, contract: notesContract(), only: 'door.health' })
    expect(report.published).toBe('same')
  })

  test("has its resource metadata found at the origin's well-known path", async ({ expect }) => {
    const served = notesContract({ protocols: ['2025-11-25'] })
    const { idsOf } = await runMounted({ served, fault: 'bare-challenge', only: 'auth.oauth-metadata' })
    expect(idsOf('passed')).toEqual(['auth.oauth-metadata'])
  })

  test('may leave its contract to the origin', async ({ expect }) => {
    const pages = { [CONTRACT]: notesContract() }
    const { report, origin } = await runMounted({ fault: 'has-no-contract', pages, only: 'door.health' })
    expect(report.contract.source).toBe(origin + CONTRACT)
  })

  test.for([
    ['passed', { '/health': { ok: true } }],
    ['failed', {}],
  ])("has %s door.health without a page of its own, where the origin's are %j", async ([status, pages], { expect }) => {
    const { idsOf } = await runMounted({ fault: 'no-health', pages, only: 'door.health' })
    expect(idsOf(status)).toEqual(['door.health'])
  })

  test("is not held to the origin's contract while it is down", async ({ expect }) => {
    const app = await listen(({ url }, response) =>
      response.writeHead(url === CONTRACT ? 200 : 503).end(JSON.stringify(notesContract())),
    )
    const { exitCode, err } = await runKit({ target: { url: `${app.origin}/agents/mcp`, keys } }).finally(app.close)
    expect([exitCode, err]).toEqual([2, expect.stringContaining(`/agents${CONTRACT} answered 503`)])
  })
})
