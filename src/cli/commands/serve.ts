import type { Command } from 'commander'
import { keepHeapSmall } from '../heap.js'
import { type ServeCommandOptions, serviceCommand } from '../options.js'
import { chooseServiceWithDatabase } from '../project.js'

export function registerServe(program: Command): void {
  serviceCommand(program, 'serve', 'apply pending migrations and serve the MCP endpoint')
    .option('--overlay <file>', "merge a file over the spec's limits and http")
    .option('--watch', 'regenerate and reload when the spec, the overlay or anything under src/ changes')
    .action(async (options: ServeCommandOptions) => {
      keepHeapSmall()
      // Before --watch writes anything, or waits for an edit that could not help.
      chooseServiceWithDatabase(options.service)
      if (options.watch) return (await import('../watch.js')).serveAndWatch(options)
      const { loadForServing } = await import('../load-for-serving.js')
      const { runServer } = await import('../run-server.js')
      await runServer(await loadForServing(options), options)
    })
}
