import { existsSync, mkdirSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, expect, test, vi } from 'vitest'
import { lintel } from '../../scripts/lib/cli.js'
import { folderWith, project, specWith } from '../compiler/test-support/project.js'
import { loadEnvFile } from './env-file.js'

afterEach(() => vi.unstubAllEnvs())

function load(content, environment = {}) {
  const all = { A: undefined, B: undefined, LINTEL_ENV_FILE: join(folderWith({ '.env': content }), '.env') }
  for (const [name, value] of Object.entries({ ...all, ...environment })) vi.stubEnv(name, value)
  loadEnvFile()
  return [process.env.A, process.env.B]
}

test.each([
  'A=postgres://h/d?a=b\nB=2',
  '\uFEFFA=postgres://h/d?a=b\r\nB=2\r\n',
  'export A="postgres://h/d?a=b"\nexport  B=\'2\' # two\n',
  '  # B=1\n\tA = postgres://h/d?a=b \n   \nB=2\n# B=3',
])('%j is read', (content) => {
  expect(load(content)).toEqual(['postgres://h/d?a=b', '2'])
})

test('the real environment wins, even with an empty value', () => {
  expect(load('A=1\nB=2', { A: '', B: '3' })).toEqual(['', '3'])
})

test('a file that would be misread, or a named one that is missing, is refused', () => {
  expect(() => load(Buffer.from('\uFEFFA=1', 'utf16le'))).toThrow('Save it as UTF-8')
  expect(() => load('', { LINTEL_ENV_FILE: 'absent.env' })).toThrow('LINTEL_ENV_FILE has "absent.env"')
})

const UNSET = { NODE_ENV: undefined, DATABASE_URL: undefined, LINTEL_DATA_DIR: undefined, LINTEL_ENV_FILE: undefined }
const projectWith = (files) => project([], { 'spec/demo/spec.yaml': specWith({}), ...files })

test.each(['serve', 'serve --watch', 'migrate', 'accounts update ann --verified false', 'fixtures --remove'])(
  'in production "%s" names DATABASE_URL, and creates nothing',
  async (command) => {
    const cwd = projectWith({ '.env': 'NODE_ENV=production\n' })
    const before = readdirSync(cwd)
    const finished = await lintel(command.split(' '), { cwd, env: UNSET })
    expect(finished).toMatchObject({ status: 1, stdout: '', stderr: expect.stringMatching(/^DATABASE_URL is not set/) })
    expect(readdirSync(cwd)).toEqual(before)
  },
)

test("a command takes its database from .env, unless this repository's scripts start it", async () => {
  const cwd = projectWith({
    '.env': 'DATABASE_URL=nonsense\n',
    'src/services/demo/index.ts': `
      import { defineService } from '../../../generated/demo/service.js'
      export default defineService({ tools: { ping: () => 'pong' } })`,
  })
  await lintel(['generate'], { cwd })
  expect((await lintel(['migrate'], { cwd, env: UNSET })).stderr).toContain('DATABASE_URL must look like')
  expect(existsSync(join(cwd, '.lintel'))).toBe(false)
  const env = { NODE_ENV: 'production', DATABASE_URL: undefined, LINTEL_DATA_DIR: undefined }
  expect((await lintel(['migrate'], { cwd, env })).stderr).toContain('DATABASE_URL is not set')
})

test('a folder named .env is passed over', async () => {
  const cwd = projectWith({})
  mkdirSync(join(cwd, '.env'))
  expect((await lintel(['--version'], { cwd, env: UNSET })).status).toBe(0)
})
