import { once } from 'node:events'
import { existsSync, rmSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { Command } from 'commander'
import { expect, onTestFinished, test, vi } from 'vitest'
import { registerDiff } from '../cli/commands/diff.js'
import { registerGenerate } from '../cli/commands/generate.js'
import { compileDefinition } from './compile.js'
import { fixture, folderWith, project, specFolder, specWith } from './test-support/project.js'

async function lintel(root, ...args) {
  const lines = []
  vi.spyOn(process, 'cwd').mockReturnValue(root)
  for (const method of ['log', 'error']) vi.spyOn(console, method).mockImplementation((line) => lines.push(line))
  const program = new Command()
  registerGenerate(program)
  registerDiff(program)
  try {
    await program.parseAsync(args, { from: 'user' })
    return { status: process.exitCode ?? 0, output: lines.join('\n') }
  } finally {
    process.exitCode = undefined
    vi.restoreAllMocks()
  }
}

const outcome = (status, text) => ({ status, output: expect.stringContaining(text) })

test('generate does every service, and --check fails on stale output and on output without a spec', async () => {
  const root = project([], { 'spec/a/spec.yaml': specWith({}), 'spec/b/spec.yaml': specWith({}) })
  expect(await lintel(root, 'generate', '--service', 'a')).toEqual(outcome(0, 'wrote generated/a/service.ts'))
  expect(await lintel(root, 'generate', '--check')).toEqual(outcome(1, 'generated/b/service.ts is stale'))
  await lintel(root, 'generate')
  expect(await lintel(root, 'generate', '--check')).toEqual(outcome(0, 'up to date'))
  rmSync(join(root, 'spec/b'), { recursive: true })
  expect(await lintel(root, 'generate', '--check')).toEqual(outcome(1, 'generated/b is orphaned'))
  expect(await lintel(root, 'generate', '--service', 'b')).toEqual(outcome(1, 'The services here are a.'))
})

test('generate --json gives each mistake with its position', async () => {
  const { status, output } = await lintel(
    project([], { 'spec/a/spec.yaml': specWith({ limit: {} }) }),
    'generate',
    '--json',
  )
  expect(status).toBe(1)
  expect(JSON.parse(output)).toMatchObject({
    ok: false,
    diagnostics: [{ file: 'spec/a/spec.yaml', line: 7, column: 1, code: 'unknown-key' }],
  })
})

test('generate leaves a folder without a spec alone, and speaks of it only while its own output is there', async () => {
  const root = project([], {
    'spec/a/spec.yaml': specWith({}),
    'spec/b/spec.yaml': specWith({}),
    'generated/b/mine.txt': 'Mine.',
    'generated/orm/definition.ts': 'export {}',
  })
  const { written } = JSON.parse((await lintel(root, 'generate', '--json')).output)
  rmSync(join(root, 'spec/b'), { recursive: true })
  expect(JSON.parse((await lintel(root, 'generate', '--json')).output).abandoned).toEqual(['generated/b'])
  for (const file of written.filter((path) => path.startsWith('generated/b/'))) rmSync(join(root, file))
  expect(await lintel(root, 'generate', '--check')).toEqual(outcome(0, 'up to date'))
  expect(existsSync(join(root, 'generated/b/mine.txt'))).toBe(true)
})

test('generate shows warnings on every run, beside mistakes too, and does not fail for them', async () => {
  const files = { 'spec/a/spec.yaml': specWith({}), 'spec/a/more.yaml': 'instructions: Read note #1 first.' }
  const root = project([], files)
  const warning = 'spec/a/more.yaml:1:25 warning: instructions loses'
  expect(await lintel(root, 'generate')).toEqual(outcome(0, warning))
  expect(await lintel(root, 'generate', '--check')).toEqual(outcome(0, warning))
  expect(JSON.parse((await lintel(root, 'generate', '--json')).output)).toMatchObject({
    ok: true,
    diagnostics: [],
    warnings: [{ file: 'spec/a/more.yaml', line: 1, column: 25, code: 'cut-text' }],
  })
  expect(await lintel(project([], { ...files, 'spec/a/bad.yaml': 'limit: {}' }), 'generate')).toEqual(
    outcome(1, warning),
  )
})

test('diff reads folders, files and URLs', async () => {
  const { contract } = compileDefinition(fixture('notes')).documents
  const server = createServer((request, response) => {
    response.writeHead(request.url === '/.well-known/lintel-contract.json' ? 200 : 404).end(JSON.stringify(contract))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  const url = `http://127.0.0.1:${server.address().port}`
  const root = folderWith({
    'contract.json': JSON.stringify(contract),
    'by-hand.yaml': 'lintel: 1\nname: a\ntools:\n  get_note:\nlimits:\n  a: { max: { pro: unlimited }, period: day }',
    'other.yaml': 'lintel: 1\nname: a\ntools: [a]',
  })
  const diff = (...args) => lintel(root, 'diff', ...args)

  expect(await diff(`${url}/mcp`, fixture('notes'))).toEqual(outcome(0, 'No changes.'))
  expect(await diff(join(root, 'contract.json'), url)).toEqual(outcome(0, 'No changes.'))
  expect(await diff(project(['notes']), url, '--service', 'notes')).toEqual(outcome(0, 'No changes.'))
  expect(await diff(join(root, 'by-hand.yaml'), specFolder({}))).toEqual(outcome(1, 'tools.get_note: removed'))
  expect(JSON.parse((await diff(url, specFolder({}), '--json')).output).breaking).toBe(true)
  expect(await diff(`${url}/absent.json`, url)).toEqual(outcome(2, 'answered 404'))
  expect(await diff(join(root, 'absent'), url)).toEqual(outcome(2, 'does not exist'))
  expect(await diff(join(root, 'other.yaml'), url)).toEqual(outcome(2, '/tools must be object'))
  expect(await diff(fixture('mistakes/limits'), url)).toEqual(outcome(2, 'below the maxBatch'))
})
