import type { Command } from 'commander'
import type { Change } from '../../compiler/diff/contract.js'
import { counted } from '../../compiler/words.js'
import type { CommonOptions } from '../options.js'

export function registerDiff(program: Command): void {
  program
    .command('diff')
    .description('list the changes between two versions, and fail on one that breaks agents')
    .argument('<old>', 'a spec folder, a contract file or a URL')
    .argument('<new>', 'likewise')
    .option('--service <name>', "compare spec/NAME, where a folder is a project's root")
    .option('--overlay <file>', "lay a deployment's limits and http over each side that is not a URL")
    .option('--json', 'print the result as JSON')
    .action(async (older: string, newer: string, _options: CommonOptions, command: Command) => {
      const { service, json, overlay } = command.optsWithGlobals<CommonOptions & { overlay?: string }>()
      const { isUrl, readContract } = await import('../../compiler/diff/read.js')
      const { compareContracts } = await import('../../compiler/diff/compare.js')
      let changes: Change[]
      try {
        if (overlay !== undefined && isUrl(older) && isUrl(newer)) {
          throw new Error('--overlay is laid over a spec or a contract file, and both sides are URLs. Leave it out.')
        }
        const options = { service, overlay }
        changes = compareContracts(await readContract(older, options), await readContract(newer, options))
      } catch (error) {
        // Exit code 1 means a breaking change and nothing else.
        const { message } = error as Error
        if (json) console.log(JSON.stringify({ error: message }, null, 2))
        else console.error(message)
        process.exitCode = 2
        return
      }
      const breaking = changes.some((change) => change.breaking)
      console.log(json ? JSON.stringify({ breaking, changes }, null, 2) : formatChanges(changes))
      if (breaking) process.exitCode = 1
    })
}

function formatChanges(changes: readonly Change[]): string {
  if (changes.length === 0) return 'No changes.'
  const lines = changes.map(
    ({ breaking, path, message }) => `${breaking ? 'breaking  ' : 'compatible'}  ${path}: ${message}`,
  )
  const breaking = changes.filter((change) => change.breaking).length
  return [...lines, '', `${counted(changes.length, 'change')}, ${breaking || 'none'} breaking.`].join('\n')
}
