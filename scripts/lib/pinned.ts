import { execSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

const manifestIn = (folder: string): { version: string; dependencies: Record<string, string> } =>
  JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))

/** Installs a private package whose dependencies have exact versions, unless they are all there. */
export function installPinned(folder: string): void {
  const isInstalled = ([name, pin]: [string, string]): boolean => {
    const installed = join(folder, 'node_modules', name)
    // An alias is pinned as npm:NAME@VERSION.
    return existsSync(installed) && manifestIn(installed).version === pin.split('@').at(-1)
  }
  if (Object.entries(manifestIn(folder).dependencies).every(isInstalled)) return
  execSync('npm ci --ignore-scripts --prefer-offline --loglevel=error', { cwd: folder, stdio: 'inherit' })
}
