import { existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { KIT } from '../lib/cli.js'
import { eventually } from '../lib/wait.js'
import type { Outcome } from './outcome.js'
import { childrenOf, finish, start } from './processes.js'
import { type Server, withServer } from './server.js'
import type { RunName, Stack } from './stack.js'

const FIRST_VERDICT_MS = 30_000
const RUN_PATIENCE_MS = 180_000
const SESSION_END_MS = 3000

interface Report {
  durationMs: number
  checks: { id: string; status: string }[]
}

function invocation(stack: Stack, run: RunName, url: string): { args: string[]; env: Record<string, string> } {
  if (run === 'contract') return { args: [stack.targetFile], env: { STACK_URL: url } }
  const { KEY, OTHER_KEY, KEY_HEADER } = stack.access
  return {
    args: KEY_HEADER ? [url, '--key-header', KEY_HEADER] : [url],
    env: { ...(KEY && { MCP_KEY: KEY }), ...(OTHER_KEY && { MCP_OTHER_KEY: OTHER_KEY }) },
  }
}

function differences({ findings }: Stack, run: RunName, { checks }: Report): string[] {
  const expected = findings
    .filter(({ runs }) => runs.includes(run))
    .flatMap(({ check, status }) => check.map((id) => `${id} (${status})`))
  const reported = checks
    .filter(({ status }) => status === 'failed' || status === 'warning')
    .map(({ id, status }) => `${id} (${status})`)
  return [
    ...expected.filter((result) => !reported.includes(result)).map((result) => `Missed: ${result}`),
    ...reported.filter((result) => !expected.includes(result)).map((result) => `Not in expected.yaml: ${result}`),
  ]
}

async function harmDone(stack: Stack, server: Server): Promise<string[]> {
  if (!server.isRunning()) return [`The server ended during the run.\n${server.output()}`]
  const sessions = (): number => childrenOf(server.pid).length
  if (!stack.childPerSession || (await eventually(() => sessions() === 0, SESSION_END_MS))) return []
  return [`Sessions left open: ${sessions()}`]
}

/** Runs the kit, and holds its report to the stack's expected.yaml. */
export function judgeKit(stack: Stack, run: RunName, reportFolder: string): Promise<Outcome> {
  return withServer(stack, async (server) => {
    const file = join(reportFolder, `${stack.name}-${run}.json`)
    rmSync(file, { force: true })
    const { args, env } = invocation(stack, run, server.url)
    const kit = start(process.execPath, [...KIT, 'run', ...args, '--json', file, '--seed', '1'], env)
    const { status, output } = await finish(kit, RUN_PATIENCE_MS)
    if ((status !== 0 && status !== 1) || !existsSync(file)) {
      const problem = status === null ? 'The kit was killed.' : `The kit ended with status ${status}.`
      return { summary: 'no verdict', problems: [problem], output }
    }

    const report: Report = JSON.parse(readFileSync(file, 'utf8'))
    const problems = [...differences(stack, run, report), ...(await harmDone(stack, server))]
    // Negated, so that a report without a duration fails too.
    if (run === 'url' && !(report.durationMs < FIRST_VERDICT_MS)) {
      problems.push(`A first verdict must take under ${FIRST_VERDICT_MS / 1000} s.`)
    }
    const counts = ['passed', 'failed', 'warning', 'skipped'].map(
      (status) => `${report.checks.filter((check) => check.status === status).length} ${status}`,
    )
    return { summary: `${counts.join(', ')} in ${(report.durationMs / 1000).toFixed(1)} s`, problems, output }
  })
}
