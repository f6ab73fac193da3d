import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, onTestFinished, test, vi } from 'vitest'
import { folderWith } from '../compiler/test-support/project.js'
import { migrationFolderOf } from './migration-folder.js'

const SQL = { 'src/services/shop/migrations/1.sql': 'select 1' }

function filesFound(files, generated, cwd = '.', tool = {}) {
  const root = folderWith({ ...files, ...(generated && { [generated]: '' }) })
  const spy = vi.spyOn(process, 'cwd').mockReturnValue(join(root, cwd))
  onTestFinished(() => spy.mockRestore())
  const generatedUrl = generated && pathToFileURL(join(root, generated)).href
  return Object.keys(
    migrationFolderOf({
      definition: { folder: 'shop', tools: { buy: tool }, resources: {} },
      handlers: {},
      generatedUrl,
    }).files,
  )
}

test('the source finds its migrations from any working directory, and may have none', () => {
  expect(filesFound(SQL, 'generated/shop/service.ts', 'elsewhere')).toEqual(['1.sql'])
  expect(filesFound({}, 'generated/shop/service.ts', 'elsewhere')).toEqual([])
})

test.each([
  ['compiled code', 'dist/generated/shop/service.js'],
  ['a bundle', 'dist/app.mjs'],
  ['a CommonJS bundle', undefined],
])('%s finds them under the working directory, and never takes a missing folder for none', (_kind, generated) => {
  expect(filesFound(SQL, generated)).toEqual(['1.sql'])
  expect(filesFound({ 'src/services/shop/migrations/.keep': '' }, generated)).toEqual([])
  expect(filesFound({ 'src/services/shop/index.ts': '' }, generated)).toEqual([])
  expect(() => filesFound({}, generated)).toThrow(/compiled or bundled.*Copy src\/services\/shop\/migrations/)
})

test('compiled code needs no folder when upstreams do all its work', () => {
  expect(filesFound({}, 'dist/app.mjs', '.', { upstream: { kind: 'rest' }, paid: false })).toEqual([])
})
