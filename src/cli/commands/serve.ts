import { setFlagsFromString } from 'node:v8'
import type { Command } from 'commander'
import { type ServeCommandOptions, serviceCommand } from '../options.js'
import { chooseServiceWithDatabase } from '../project.js'

export function registerServe(program: Command): void {
  serviceCommand(program, 'serve', 'apply pending migrations and serve the MCP endpoint')
    .option('--overlay <file>', "merge a file over the spec's limits and http")
    .option('--watch', 'regenerate and reload when the spec, the overlay or anything under src/ changes')
    .action(async (options: ServeCommandOptions) => {
      // With memory to spare, V8 lets garbage reach several times the live heap: some 50 MB more under load.
      setFlagsFromString('--heap-growing-percent=20')
      // Before --watch writes anything, or waits for an edit that could not help.
      chooseServiceWithDatabase(options.service)
      if (options.watch) return (await import('../watch.js')).serveAndWatch(options)
      const { loadForServing, runServer } = await import('../run-server.js')
      await runServer(await loadForServing(options), options)
    })
}
