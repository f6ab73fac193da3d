import { spawnSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { build } from 'esbuild'
import { expect, test } from 'vitest'
import { folderWith, REPOSITORY } from '../compiler/test-support/project.js'

test('no other module of a running server looks for a file beside itself', () => {
  const source = join(REPOSITORY, 'src')
  const looking = readdirSync(source, { recursive: true })
    .filter((path) => path.endsWith('.ts') && !/^(cli|compiler|services)\b|\.test\.ts$|test-support/.test(path))
    .filter((path) => readFileSync(join(source, path), 'utf8').includes('import.meta'))
  // The embedded database's packages are never bundled.
  expect(looking.sort()).toEqual(['store/assets.ts', 'store/embedded/directory.ts'])
})

test.each([
  ['esm', 'app.mjs'],
  ['cjs', 'app.cjs'],
])("in someone else's %s bundle, Lintel says to mark it as external", async (format, name) => {
  const outfile = join(folderWith({}), name)
  const entryPoints = [join(REPOSITORY, 'src/index.ts')]
  await build({ entryPoints, outfile, format, bundle: true, platform: 'node', logLevel: 'silent' })
  const { status, stderr } = spawnSync(process.execPath, [outfile], { encoding: 'utf8' })
  expect([status, stderr]).toEqual([1, expect.stringContaining('Mark the package "lintel" as external')])
})
