import { execFile } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { promisify } from 'node:util'
import { describe, test } from 'vitest'
import { CHROMIUM, launchChromium } from '../../../src/web/test-support/chromium.js'
import { inFolder, kit, listen } from '../test-support/harness.js'
import { limit, notesContract, notesTarget } from '../test-support/notes-contract.js'
import { runOnNotes } from '../test-support/notes-run.js'
import { startNotesServer } from '../test-support/notes-server.js'
import { ENV, startStranger } from '../test-support/stranger-server.js'

const shell = async (line, env) =>
  (await promisify(execFile)('sh', ['-c', line], { env: { ...process.env, ...env } })).stdout

async function reportOf(words, path, env) {
  await kit([...words, '--json', path('report.json')], { env })
  return JSON.parse(readFileSync(path('report.json'), 'utf8'))
}

/** The arguments that a shell makes of a printed command. */
async function wordsOf(command, env) {
  return (await shell(`printf '%s\\n' ${command}`, env)).trimEnd().split('\n').slice(1)
}

describe.concurrent('a failure', () => {
  const tight = { limits: { budget: limit({ max: 60, algorithm: 'sliding' }) } }

  test.for([
    ['a limit', 'limits.not-too-loose:budget', { contract: tight, enforced: { budget: limit({ max: 70 }) } }],
    ['an id that is cleaned up', 'isolation.foreign-id:translate/glossary/*/noteId', { fault: 'checks-last-item' }],
    ['a key that the kit made up', 'auth.unknown-key', { fault: 'compares-key-prefix' }],
    ["another check's refusal", 'tools.plain-refusals', { fault: 'leaks-stack' }, true],
    ['one request', 'door.charset', { fault: 'exact-content-type' }, true],
  ])('over %s is repeated by its command', async ([, id, { contract: changes, ...flaw }, hasCurl], { expect }) => {
    const server = await startNotesServer(notesContract(changes), flaw)
    await inFolder({ 'my target.yaml': notesTarget(server.urls, { hooks: {} }) }, async (path) => {
      const selection = `tools.invalid-input:get_note,${id.split(':')[0]}`
      const first = await reportOf(['run', path('my target.yaml'), '--only', selection], path)
      const failure = first.checks.find((result) => result.id === id)
      const second = await reportOf(await wordsOf(failure.rerun), path)
      expect([failure, second.checks.find((result) => result.id === id)]).toMatchObject([
        { status: 'failed' },
        { status: 'failed' },
      ])
      expect(second.seed).toBe(first.seed)
      expect('curl' in failure).toBe(Boolean(hasCurl))
    })
    await server.close()
  })

  test("from a URL is repeated with the user's own variables, and shows no secret", async ({ expect }) => {
    const before = ({ headers, url }, to) =>
      url.includes('api_key=s3cret-value') &&
      headers['x-key'] === ENV.MCP_KEY &&
      /charset/.test(headers['content-type']) &&
      to.writeHead(415).end()
    const server = await startStranger({ before, keyOf: ({ headers }) => headers['x-key'] })
    await inFolder({}, async (path) => {
      const words = ['run', `${server.url}?api_key=s3cret-value&a=b`, '--key-header', 'X-Key', '--only', 'door.charset']
      const report = await reportOf(words, path, ENV)
      const [{ rerun, variables, curl }] = report.checks
      expect(JSON.stringify(report)).not.toMatch(/s3cret|sk-red/)
      // The request is one of a session, which has ended.
      expect([variables, curl]).toEqual([{ $API_KEY: "the URL's api_key" }, undefined])
      expect((await reportOf(await wordsOf(rerun, { API_KEY: 's3cret-value' }), path, ENV)).exitCode).toBe(1)
    })
    await server.close()
  })
})

describe.concurrent('a report', () => {
  const failingRun = () => runOnNotes({ fault: 'cap-one-short', target: { allow: {}, hooks: {} } })

  test.for([
    ['cannot connect', (url) => ['run', url], /Cannot reach/],
    ['has a wrong option', (url) => ['run', url, '--only', 'dor.'], /No check starts/],
    ['lacks its target', () => ['run', 'nowhere.yaml'], /Cannot read/],
  ])('of a run that %s replaces the last one', async ([, wordsFor, error], { expect }) => {
    const gone = await listen(() => {})
    await gone.close()
    await inFolder({ 'report.json': 'Passed', 'r.html': 'Passed', 'r.xml': 'Passed' }, async (path) => {
      const report = await reportOf(
        [...wordsFor(gone.origin), '--html', path('r.html'), '--junit', path('r.xml')],
        path,
      )
      expect(report).toMatchObject({ exitCode: 2, verdict: 'Could not run', error: expect.stringMatching(error) })
      expect(readFileSync(path('r.html'), 'utf8')).toContain('Could not run: ')
      expect(readFileSync(path('r.xml'), 'utf8')).toContain('errors="1"')
    })
  })

  test('is not left in place by a mistake on the command line', async ({ expect }) => {
    await inFolder({ 'r.html': 'Passed' }, async (path) => {
      expect((await kit(['run', 't.yaml', '--seed', 'x', '--html', path('r.html')])).exitCode).toBe(2)
      expect(existsSync(path('r.html'))).toBe(false)
    })
  })

  test('never replaces the target', async ({ expect }) => {
    await inFolder({ 't.yaml': 'url: mine' }, async (path) => {
      expect((await kit(['run', path('t.yaml'), '--json', path('t.yaml')])).exitCode).toBe(2)
      expect(readFileSync(path('t.yaml'), 'utf8')).toBe('url: mine')
    })
  })

  test.for(['--overlay', '--baseline', '--contract'])('never replaces the file of %s', async (option, { expect }) => {
    await inFolder({ 'in.json': 'mine', 'old.html': 'Passed' }, async (path) => {
      const { err } = await kit([
        'load',
        't.yaml',
        `${option}=${path('in.json')}`,
        '--json',
        path('in.json'),
        '--html',
        path('old.html'),
      ])
      expect(err).toContain('The run reads')
      expect([readFileSync(path('in.json'), 'utf8'), existsSync(path('old.html'))]).toEqual(['mine', false])
    })
  })

  test("never replaces the target's contract", async ({ expect }) => {
    await inFolder({ 't.yaml': 'contract: c.json', 'c.json': 'mine' }, async (path) => {
      expect((await kit(['run', path('t.yaml'), '--json', path('c.json')])).exitCode).toBe(2)
      expect(readFileSync(path('c.json'), 'utf8')).toBe('mine')
    })
  })

  test('of a run with --only is no pass, and shows its known failures', async ({ expect }) => {
    const args = [
      '--only',
      'door.health,batch.answers,batch.size,batch.counting:none',
      '--known-failures',
      'known.yaml',
    ]
    const { exitCode, report, out, html, junit } = await runOnNotes({
      fault: 'no-health',
      files: { 'known.yaml': ['door.health'] },
      args,
    })
    expect([exitCode, report.verdict, report.partial]).toEqual([0, 'Partial run with known failures', true])
    expect(report.coverage.batch.verdict).toBe('partly proved')
    for (const text of [out, html, junit]) {
      expect(text).toMatch(/not a verdict on the whole contract.*Known failures, counted as warnings: door.health/)
      expect(text).not.toContain('Passed:')
    }
    expect(html).toContain('<title>Partial run')
    expect(junit).toMatch(/name="the checks that --only left out".*<skipped.*name="door.health"[^>]*><skipped/s)
  })

  test('has failures first and each reason for a skip once', async ({ expect }) => {
    const { out, html } = await failingRun()
    expect(out.match(/^(FAIL|skip)/gm).join('')).toMatch(/^(FAIL)+(skip)+$/)
    expect(out.match(/Needs allow.writes/g)).toHaveLength(1)
    expect(html.match(/Needs allow.writes/g)).toHaveLength(1)
  })

  test('fits a phone', { skip: !CHROMIUM && process.env.CI !== 'true' }, async ({ expect }) => {
    const { html } = await failingRun()
    const browser = await launchChromium()
    const page = await browser.newPage({ viewport: { width: 320, height: 640 } })
    await page.setContent(html.replaceAll('<details', '<details open'))
    const width = await page.evaluate(() => document.documentElement.scrollWidth)
    const firstFailure = await page.locator('article').first().boundingBox()
    await browser.close()
    expect(width).toBeLessThanOrEqual(320)
    expect(firstFailure.y).toBeLessThan(640)
  })
})
