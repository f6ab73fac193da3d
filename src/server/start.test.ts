import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { expect, test } from 'vitest'
import { ROOT } from '../../scripts/lib/cli.js'
import { createTestDatabase } from '../test-support/database.js'

function endGroup(pid) {
  try {
    process.kill(-pid, 'SIGKILL')
  } catch (error) {
    if (error.code !== 'ESRCH') throw error
  }
}

test('SIGTERM to "npm start" stops the server, and not only npm', async ({ onTestFinished }) => {
  const database = await createTestDatabase('slideshow')
  const npm = spawn('npm', ['start', '--silent', '--', '--json'], {
    cwd: ROOT,
    env: { ...process.env, ...database.env, PORT: '0' },
    stdio: ['ignore', 'pipe', 'inherit'],
    detached: true,
  })
  onTestFinished(() => {
    endGroup(npm.pid)
    return database.remove()
  })
  const { url } = JSON.parse((await once(npm.stdout, 'data'))[0])
  expect((await fetch(url)).status).toBe(405)

  npm.kill('SIGTERM')
  expect(await once(npm, 'exit')).toEqual([0, null])
  await expect(fetch(url)).rejects.toThrow()
})
