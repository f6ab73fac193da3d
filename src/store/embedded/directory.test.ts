import { mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { ensureDataFolder } from './directory.js'

test('the draft of a killed first start is removed, and nothing else', async ({ onTestFinished }) => {
  const directory = mkdtempSync(join(tmpdir(), 'lintel-drafts-'))
  onTestFinished(() => rmSync(directory, { recursive: true }))
  for (const name of ['data', 'draft-123/base', 'draft-notes']) mkdirSync(join(directory, name), { recursive: true })
  await ensureDataFolder(directory)
  expect(readdirSync(directory).sort()).toEqual(['data', 'draft-notes'])
})
