import { expect, onTestFinished, test, vi } from 'vitest'
import { notes } from '../test-support/notes.js'
import { createTestClient } from './index.js'

test('an empty LINTEL_LOG_LEVEL counts as unset, as it does for a server, and running no scenarios is no pass', async () => {
  vi.stubEnv('LINTEL_LOG_LEVEL', '')
  onTestFinished(() => vi.unstubAllEnvs())
  const lintel = await createTestClient(notes)
  onTestFinished(lintel.close)
  const agent = await lintel.agent({ account: 'ann' })
  expect(await agent.call('whoami', {})).toMatchObject({ account: 'ann' })
  await expect(lintel.runScenarios()).rejects.toThrow('no scenarios')
})
