import { execFileSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { CHECKOUT } from '../faults/builds.js'
import { scratchFolder } from '../lib/cleanup.js'
import { cleanEnvironment } from '../lib/server-process.js'
import type { Importing, Step } from '../results.js'
import { largeApi } from './large-api.js'

const OPERATIONS = 1000

/** The kernel forgets a process's peak when it ends, so the process keeps a copy. */
const KEEP_STATUS = `import { readFileSync, writeFileSync } from 'node:fs'
process.on('exit', () => writeFileSync('status', readFileSync('/proc/self/status')))`

function measure(project: string, args: string[]): Step {
  const startedAt = performance.now()
  const hook = `data:text/javascript,${encodeURIComponent(KEEP_STATUS)}`
  execFileSync(process.execPath, ['--import', hook, CHECKOUT.cli, ...args], { cwd: project, env: cleanEnvironment() })
  const seconds = (performance.now() - startedAt) / 1000
  const kilobytes = /^VmHWM:\s*(\d+)/m.exec(readFileSync(join(project, 'status'), 'utf8'))?.[1]
  return { seconds, peakMegabytes: (Number(kilobytes) * 1024) / 1e6 }
}

function round(file: string): Importing['rounds'][number] {
  const project = scratchFolder()
  writeFileSync(join(project, 'api.json'), file)
  const header = 'X-Account: {account.id}'
  const imported = measure(project, ['import', 'openapi', 'api.json', '--service', 'large', '--header', header])
  const generated = measure(project, ['generate'])
  const { tools } = JSON.parse(readFileSync(join(project, 'generated/large/contract.json'), 'utf8'))
  const count = Object.keys(tools).length
  if (count !== OPERATIONS) throw new Error(`Only ${count} of ${OPERATIONS} operations became tools.`)
  return { import: imported, generate: generated }
}

export function measureImporting(rounds: number): Importing {
  const file = JSON.stringify(largeApi(OPERATIONS), null, 2)
  return { operations: OPERATIONS, rounds: Array.from({ length: rounds }, () => round(file)) }
}
