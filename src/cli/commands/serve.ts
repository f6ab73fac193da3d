import type { Command } from 'commander'
import { type CommonOptions, serviceCommand } from '../options.js'

export interface ServeCommandOptions extends CommonOptions {
  overlay?: string
}

export function registerServe(program: Command): void {
  serviceCommand(program, 'serve', 'apply pending migrations and serve the MCP endpoint')
    .option('--overlay <file>', "merge a file over the spec's limits and http")
    .action(async (options: ServeCommandOptions) => {
      const { runServer } = await import('../run-server.js')
      await runServer(options)
    })
}
