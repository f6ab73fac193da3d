import { TOKEN_VARIABLE } from '../config/environment.js'
import { isBare, takesKeys } from '../config/target.js'
import { counted } from '../config/units.js'
import type { Run } from '../run/run.js'
import type { Result } from './report.js'

/** What a second key, leave to write, a contract or more time would add to a run. */
export function adviceAfter(
  { target, contract, tools, permissions }: Run,
  results: Result[],
  initCommand: string,
): string[] {
  const { keys, allow } = target
  const acting = tools.filter(({ kind, openWorld }) => kind === 'acting' && !openWorld)
  const unnamed = tools.filter(
    (tool) => !tool.declared && (tool.openWorld || allow.writes) && permissions.objectionTo(tool)?.cure === 'allow',
  )
  const lines = [
    takesKeys(target) &&
      keys.other.length === 0 &&
      `A key of a second account, in ${isBare(target) ? 'MCP_OTHER_KEY' : 'keys.other'}, would check that neither sees the other's data.`,
    !allow.writes &&
      acting.length > 0 &&
      `${isBare(target) ? '--allow-writes' : 'allow.writes'} would try the tools that are not marked as read-only: ${counted(acting.length, 'tool')}.`,
    unnamed.length > 0 &&
      `${counted(unnamed.length, 'tool')} may reach outside or do harm, and ${unnamed.length === 1 ? 'was' : 'were'} left alone. Hints or a contract can say otherwise.`,
    !contract.origin &&
      `A contract would add limits, scopes and credits, and say what is private. To draft one: ${initCommand}`,
    results.some(({ needs }) => needs === 'time') &&
      '--strict would take the time for the limits and the other long checks.',
    target.isBorrowed &&
      results.some(({ status }) => status === 'failed') &&
      `A Repeat command gets fixtures of its own, so it needs ${TOKEN_VARIABLE} in the environment.`,
  ]
  return lines.filter((line) => typeof line === 'string')
}
