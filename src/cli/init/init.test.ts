import { mkdirSync, readdirSync, readFileSync, realpathSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { expect, test } from 'vitest'
import { lintel, ROOT } from '../../../scripts/lib/cli.js'
import { generate } from '../../compiler/generate.js'
import { folderWith } from '../../compiler/test-support/project.js'
import { installedAs } from './installed.js'
import { initProject } from './project.js'

// That the project serves, type-checks and passes its test and the kit is proved by `npm run test:packages`.

const read = (folder, path) => readFileSync(join(folder, path), 'utf8')
const manifestOf = (folder) => JSON.parse(read(folder, 'package.json'))
const json = (value, indent = 2) => `${JSON.stringify(value, null, indent)}\n`

test('writes a whole project in a new folder, under the name that was given', async () => {
  const cwd = folderWith({})
  const { status, stdout } = await lintel(['init', 'my app', '--service', 'true', '--json'], { cwd })
  const { directory, written, kept } = JSON.parse(stdout)

  expect([status, directory, kept]).toEqual([0, join(realpathSync(cwd), 'my app'), []])
  expect(written).toEqual(expect.arrayContaining(['.gitignore', '.github/workflows/true.yml', 'spec/true/tools.yaml']))
  expect(written.filter((path) => /__(service|script)/.test(path + read(directory, path)))).toEqual([])
  expect(read(directory, 'README.md')).toMatch(/^# `true`\n/)
  expect(await generate(directory, 'true', { check: true })).toEqual({ written: [], stale: [], orphaned: [] })
  expect(JSON.parse(read(directory, 'generated/true/contract.json')).http.rateLimitHeaders).toBe(true)

  const { type, scripts, dependencies, devDependencies } = manifestOf(directory)
  expect(type).toBe('module')
  expect(Object.keys(scripts)).toEqual(['start', 'dev', 'generate', 'build', 'test', 'typecheck', 'conformance'])
  expect(resolve(directory, dependencies.lintel.replace(/^file:/, ''))).toBe(resolve(ROOT))
  expect(Object.keys(devDependencies)).toEqual(['@types/node', 'jiti', 'typescript'])
})

test('adds to what npm init and npm install left, in its own layout', async () => {
  const before = {
    name: 'mine',
    type: 'commonjs',
    scripts: { test: 'echo "Error: no test specified" && exit 1' },
    devDependencies: { lintel: 'git+https://example.com/lintel.git#v1', typescript: '5.8' },
  }
  const folder = folderWith({
    'package.json': `\uFEFF${json(before, '\t').replaceAll('\n', '\r\n')}`,
    'node_modules/other/index.js': '',
  })
  const { notes } = await initProject(folder, undefined)

  expect(manifestOf(folder)).toMatchObject({ name: 'mine', type: 'module', devDependencies: before.devDependencies })
  expect(manifestOf(folder).dependencies).toBeUndefined()
  expect(manifestOf(folder).scripts.test).toContain('--test')
  expect(read(folder, 'package.json')).toMatch(/^\{\r\n\t"name"/)
  expect(notes).toEqual([expect.stringContaining('"type": "module"'), expect.stringContaining('needs the kit')])
})

test("leaves a CommonJS project's module type, files and scripts as they are", async () => {
  const own = {
    'lib/app.js': 'module.exports = 1',
    'README.md': 'Mine',
    '.gitignore': 'mine',
    'tsconfig.json': '{}',
    Dockerfile: 'FROM mine',
    'scripts/conformance.mjs': '// mine',
    '.github/workflows/notes.yml': '# mine',
  }
  const folder = folderWith({ ...own, 'package.json': json({ name: 'mine', scripts: { test: 'mocha' } }) })
  const { kept, notes, written } = await initProject(folder, undefined)

  for (const [path, text] of Object.entries(own)) expect(read(folder, path)).toBe(text)
  expect(kept.toSorted()).toEqual(Object.keys(own).slice(1).sort())
  expect(manifestOf(folder).type).toBeUndefined()
  for (const marked of ['generated', 'src/services/notes']) expect(manifestOf(join(folder, marked)).type).toBe('module')
  expect(manifestOf(folder).scripts).toMatchObject({
    test: 'mocha',
    'notes:test': expect.stringContaining('--test'),
    typecheck: 'tsc -p src/services/notes/tsconfig.json',
    conformance: 'node scripts/conformance-notes.mjs',
  })
  expect(read(folder, 'src/services/notes/README.md')).toContain('npm run notes:test')
  expect(written.filter((path) => /docker/i.test(path))).toEqual(['notes.Dockerfile', 'notes.Dockerfile.dockerignore'])
  expect(read(folder, '.lintel/.gitignore')).toBe('*\n')
  expect(notes).toContainEqual(expect.stringContaining('Add .env to your .gitignore'))
})

test.each([
  ['the service exists', { 'spec/notes/mine.yaml': '' }, /spec\/notes already exists/],
  ['another does', { 'spec/geo/a.yaml': '', 'src/services/geo/index.ts': '' }, /spec\/geo already.*--service/],
  ['generating would remove a file', { 'generated/notes/mine.txt': '' }, /generated\/notes already exists/],
  ['a file is in the way', { src: '' }, /src is a file/],
  ['package.json is broken', { 'package.json': '{ "name": ' }, /package\.json cannot be read/],
])('writes nothing if %s', async (_case, files, message) => {
  const folder = folderWith(files)
  const before = readdirSync(folder, { recursive: true })
  await expect(initProject(folder, undefined)).rejects.toThrow(message)
  expect(readdirSync(folder, { recursive: true })).toEqual(before)
})

test('refuses a name that is not one folder', async () => {
  const cwd = folderWith({})
  const { status, stderr } = await lintel(['init', '--service', '../up'], { cwd })
  expect([status, stderr, readdirSync(cwd)]).toEqual([1, expect.stringContaining('begin with a letter'), []])
})

test.each([
  ['file:vendor/lintel-0.1.0.tgz', 'file:../vendor/lintel-0.1.0.tgz'],
  ['git+https://example.com/lintel.git#v1', 'git+https://example.com/lintel.git#v1'],
  [undefined, undefined],
])('a project below one that installed lintel as %s asks for %s', (spec, expected) => {
  const host = realpathSync(folderWith({ 'package.json': json({ dependencies: { lintel: spec } }) }))
  mkdirSync(join(host, 'app'))
  expect(installedAs('lintel', join(host, 'node_modules/lintel'), join(host, 'app'))).toBe(expected)
})
