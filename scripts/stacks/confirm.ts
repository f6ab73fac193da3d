import { join } from 'node:path'
import type { Outcome } from './outcome.js'
import { finish, start } from './processes.js'
import { withServer } from './server.js'
import { STACKS, type Stack } from './stack.js'

export const HELPERS = join(STACKS, 'confirm.sh')
const PATIENCE_MS = 30_000

/** Shows each expected fault with curl, so that no entry rests on the kit's word. */
export function confirmFindings(stack: Stack): Promise<Outcome> {
  return withServer(stack, async ({ url }) => {
    const problems: string[] = []
    let transcript = ''
    for (const { check, confirm } of stack.findings) {
      const ids = check.join(', ')
      const args = ['--norc', '-euo', 'pipefail', '-c', `source "$1"\n${confirm}`, 'confirm', HELPERS]
      const { status, output } = await finish(start('bash', args, { ...stack.access, URL: url }), PATIENCE_MS)
      if (status !== 0) problems.push(`curl does not show ${ids}`)
      transcript += `# ${ids}\n${output}\n`
    }
    return { summary: `${stack.findings.length} entries`, problems, output: transcript }
  })
}
