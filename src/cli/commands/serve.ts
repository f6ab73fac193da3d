import type { Command } from 'commander'
import { type CommonOptions, serviceCommand } from '../options.js'

export interface ServeCommandOptions extends CommonOptions {
  overlay?: string
  watch?: boolean
}

export function registerServe(program: Command): void {
  serviceCommand(program, 'serve', 'apply pending migrations and serve the MCP endpoint')
    .option('--overlay <file>', "merge a file over the spec's limits and http")
    .option('--watch', 'regenerate and reload when the spec, the overlay or anything under src/ changes')
    .action(async (options: ServeCommandOptions) => {
      if (options.watch) return (await import('../watch.js')).serveAndWatch(options)
      const { loadForServing, runServer } = await import('../run-server.js')
      await runServer(await loadForServing(options), options)
    })
}
