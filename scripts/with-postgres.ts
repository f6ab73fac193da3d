// Runs a command with TEST_DATABASE_URL naming a throwaway Postgres.
import { spawnSync } from 'node:child_process'
import { startCluster } from './lib/postgres.js'

const [program = '', ...args] = process.argv.slice(2)
// The command gets the interrupt too, and this process stays to clean up.
process.on('SIGINT', () => {})
const cluster = await startCluster({ fsync: 'off', max_connections: '300' })
try {
  const { status } = spawnSync(program, args, {
    stdio: 'inherit',
    env: { ...process.env, TEST_DATABASE_URL: cluster.url },
  })
  process.exitCode = status ?? 1
} finally {
  cluster.remove()
}
