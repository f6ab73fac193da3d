import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { readContract } from './read.js'

test('one file of a spec is not taken for a contract', async () => {
  const folder = fileURLToPath(new URL('../../test-support/project/spec/notes', import.meta.url))
  await expect(readContract(`${folder}/notes.yaml`)).rejects.toThrow(`Give its folder, ${folder}.`)
})
