// Compiles the package in the current folder, lintel or the kit, into its dist/, unless that is up to date.
// The kit's devDependencies are what this script needs, so that an install from git fetches nothing of the server's.
// Types are checked by `npm run typecheck`, not at every install.
import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join, resolve, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import { copyExtras, extraSources } from './kit-extras.mjs'

const root = resolve(fileURLToPath(new URL('..', import.meta.url)))
const source = resolve('src')
const dist = resolve('dist')
const isKit = resolve() !== root
const outputs = isKit ? [dist, 'contracts', 'docs'] : [dist]
const tsc = join(root, 'node_modules/typescript/bin/tsc')

/** npm also runs `prepare` after installing a checkout's own dependencies, when nobody needs dist/. */
function isInstallingCheckout({ npm_lifecycle_event, npm_command, npm_config_global, INIT_CWD = '' }) {
  const isInside = `${resolve(INIT_CWD)}${sep}`.startsWith(`${root}${sep}`)
  return npm_lifecycle_event === 'prepare' && ['install', 'ci'].includes(npm_command) && !npm_config_global && isInside
}

/** What the compiled code reads at run time. The template's TypeScript is copied as it is. */
function isAsset(path) {
  const folders = path.split(sep)
  if (folders[0] === 'services' || folders.includes('test-support')) return false
  return path.startsWith(join('cli', 'template') + sep) || !/\.(ts|snap)$/.test(path)
}

function copyAssets() {
  for (const entry of readdirSync(source, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name).slice(source.length + 1)
    if (!entry.isFile() || !isAsset(path)) continue
    mkdirSync(dirname(join(dist, path)), { recursive: true })
    cpSync(join(source, path), join(dist, path))
  }
}

async function installCompiler() {
  // npm hands its own flags down, and these are not meant for this install.
  for (const flag of ['dry_run', 'global', 'location', 'json']) delete process.env[`npm_config_${flag}`]
  await import('./install.mjs')
}

/** Changes when anything that the build reads does, and not with what tests write while they run the build. */
function fingerprint() {
  const sources = readdirSync(source, { recursive: true })
    .filter((path) => !path.startsWith('services') && !path.split(sep).includes('test-support'))
    .map((path) => join(source, path))
  if (isKit) sources.push(...extraSources(), join(root, 'scripts/kit-extras.mjs'))
  const states = [...sources, 'tsconfig.build.json', join(root, 'package-lock.json')].map((path) => {
    const { size, mtimeMs } = statSync(path)
    return `${path} ${size} ${mtimeMs}`
  })
  return createHash('sha256').update(states.join('\n')).digest('hex')
}

function build() {
  rmSync(dist, { recursive: true, force: true })
  // stdout belongs to npm, whose `pack --json` is parsed.
  execFileSync(process.execPath, [tsc, '-p', 'tsconfig.build.json', '--noCheck'], { stdio: ['ignore', 2, 2] })
  copyAssets()
  if (isKit) copyExtras()
  for (const program of Object.values(JSON.parse(readFileSync('package.json', 'utf8')).bin)) chmodSync(program, 0o755)
}

if (!isInstallingCheckout(process.env)) {
  if (!existsSync(tsc)) await installCompiler()
  const stamp = join(root, 'node_modules', `.built-${JSON.parse(readFileSync('package.json', 'utf8')).name}`)
  // Commands that start together take turns, and only the first builds. The lock ends with this process.
  const { default: locks } = await import('fs-native-extensions')
  await locks.waitForLock(openSync(`${stamp}.lock`, 'a'))
  const wanted = fingerprint()
  if (![...outputs, stamp].every((path) => existsSync(path)) || readFileSync(stamp, 'utf8') !== wanted) {
    rmSync(stamp, { force: true })
    build()
    writeFileSync(stamp, wanted)
  }
}
