import { execFileSync, spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from '../lib/cli.js'
import { installPinned } from '../lib/pinned.js'

const TOOL = join(ROOT, 'scripts/official-suite/tool')
const SUITE = '@modelcontextprotocol/conformance'
const NODE_VERSION = '22.22.3'

/** Returns the path of the suite's program. */
export function installSuite(): string {
  installPinned(TOOL)
  return join(TOOL, 'node_modules', SUITE, 'dist/index.js')
}

/** The suite does not load on Node 20. The server stays on the Node that runs this script. */
export function nodeForSuite(): string {
  if (Number.parseInt(process.versions.node, 10) >= 22) return process.execPath
  const prefix = join(ROOT, `node_modules/.cache/node-${NODE_VERSION}`)
  const node = join(prefix, process.platform === 'win32' ? 'node.exe' : 'bin/node')
  if (existsSync(node)) return node
  if (spawnSync('micromamba', ['--version']).error) {
    throw new Error('The official suite needs Node 22. Run this on it, or install micromamba, which will fetch it.')
  }
  const channel = ['--override-channels', '--channel', 'conda-forge']
  execFileSync('micromamba', ['create', '--quiet', '--yes', '--prefix', prefix, ...channel, `nodejs=${NODE_VERSION}`], {
    stdio: 'inherit',
  })
  return node
}
