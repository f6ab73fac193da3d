// Installs the locked dependencies unless they are already there, so that a fresh clone needs no set-up step.
import { spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'

const root = new URL('..', import.meta.url)
const stamp = new URL('node_modules/.installed-lockfile', root)
const lockfile = createHash('sha256')
  .update(readFileSync(new URL('package-lock.json', root)))
  .digest('hex')

if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== lockfile) {
  // npm's output goes to stderr: stdout belongs to the command that follows, and may be parsed.
  const install = spawnSync('npm install --no-save --include=dev --ignore-scripts --no-audit --no-fund', {
    cwd: root,
    shell: true,
    stdio: ['ignore', process.stderr, process.stderr],
  })
  if (install.status !== 0) process.exit(install.status ?? 1)
  writeFileSync(stamp, lockfile)
}
