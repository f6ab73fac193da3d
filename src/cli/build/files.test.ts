// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these strings are source code
import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { folderWith } from '../../compiler/test-support/project.js'
import { filesToCopy } from './files.js'
import { lookupsIn } from './lookups.js'

const FILES = ['shop/a.txt', 'shop/b.md', 'shop/pages/en.html', 'data/rates.csv', '.env', 'shop/keys/tls.key']

function outcomeOf(code) {
  const root = folderWith(Object.fromEntries(FILES.map((path) => [path, ''])))
  symlinkSync(join(root, '.env'), join(root, 'shop/settings'))
  const cwd = vi.spyOn(process, 'cwd').mockReturnValue(root)
  onTestFinished(() => cwd.mockRestore())
  const module = join(root, 'shop/index.ts')
  const { copies, warnings } = filesToCopy(
    { lookups: new Map([[module, lookupsIn(module, code)]]) },
    [],
    join(root, 'dist'),
  )
  return { copied: [...copies.keys()].map((path) => path.replace('files/', '')), warnings }
}

test.each([
  ["new URL('a.txt', import.meta.url)", ['shop/a.txt']],
  ["const NAME = './a.txt'; new URL(NAME, import.meta.url)", ['shop/a.txt']],
  ['new URL(`./${name}.md`, import.meta.url)', ['shop/b.md']],
  ["new URL('pages/' + name, import.meta.url)", ['shop/pages/en.html']],
  ["const here = new URL('.', import.meta.url); new URL('b.md', here)", ['shop/b.md']],
  ["const here = dirname(fileURLToPath(import.meta.url)); join(here, '..', 'data', name)", ['data/rates.csv']],
  ['read(`${import.meta.dirname}/pages/${name}`)', ['shop/pages/en.html']],
  ["path.resolve(__dirname, '../data/rates.csv')", ['data/rates.csv']],
])('%s copies %j', (code, copied) => {
  expect(outcomeOf(code)).toEqual({ copied, warnings: [] })
})

test.each([
  ["new URL('../.env', import.meta.url)", /^\.env is hidden or may be a secret/],
  ["new URL('settings', import.meta.url)", /^shop\/settings is hidden or may be a secret/],
  ["new URL('keys', import.meta.url)", /^shop\/keys\/tls\.key is hidden or may be a secret/],
  ["new URL('..', import.meta.url)", /--include/],
  ['join(import.meta.dirname, name)', /--include/],
])('%s copies nothing, and says so', (code, warning) => {
  expect(outcomeOf(code)).toEqual({ copied: [], warnings: [expect.stringMatching(warning)] })
})

test('a path that is found does not hide one that is not', () => {
  expect(outcomeOf("new URL('a.txt', import.meta.url); new URL(name, import.meta.url)")).toEqual({
    copied: ['shop/a.txt'],
    warnings: [expect.stringContaining('--include')],
  })
})
