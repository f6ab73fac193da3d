// Runs the official MCP conformance suite against the fixture service, once for each revision that it has tools for.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { lintel, type Serving, serve } from '../lib/cli.js'
import { installSuite, nodeForSuite } from './install.js'
import { startKeyProxy } from './proxy.js'

const REVISIONS = ['2025-06-18', '2025-11-25', '2026-07-28']
const FIXTURE = fileURLToPath(new URL('test-support', import.meta.url))
const BASELINE = fileURLToPath(new URL('not-applicable.yaml', import.meta.url))

const { values: options } = parseArgs({ options: { verbose: { type: 'boolean' } } })
const node = nodeForSuite()
const suite = installSuite()
const scratch = mkdtempSync(join(tmpdir(), 'lintel-official-'))

async function passes(url: string, revision: string): Promise<boolean> {
  const args = ['server', '--url', url, '--suite', 'all', '--spec-version', revision, '--expected-failures', BASELINE]
  const child = spawn(node, [suite, ...args], { cwd: scratch })
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')])
  const total = /^Total: [1-9].*/m.exec(stdout)?.[0]
  const ok = status === 0 && total !== undefined
  if (!ok || options.verbose) console.log(stdout + stderr)
  console.log(`${revision}: ${ok ? `passed. ${total} as not applicable.` : 'FAILED.'}`)
  return ok
}

const proxy = await startKeyProxy()
let server: Serving | undefined
try {
  const place = { cwd: FIXTURE, env: { DATABASE_URL: '', LINTEL_DATA_DIR: scratch, LINTEL_PUBLIC_URL: proxy.origin } }
  const generated = await lintel(['generate'], place)
  if (generated.status !== 0) throw new Error(generated.stderr)
  server = await serve([], place)
  proxy.forwardTo(server.url, server.demoKey as string)
  for (const revision of REVISIONS) {
    if (!(await passes(`${proxy.origin}/mcp`, revision))) process.exitCode = 1
  }
} finally {
  proxy.close()
  await server?.stop()
  rmSync(scratch, { recursive: true, force: true })
}
