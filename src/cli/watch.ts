import { setTimeout as sleep } from 'node:timers/promises'
import { inspect } from 'node:util'
import { type Diagnostic, formatWarning, SpecError } from '../compiler/diagnostics.js'
import { generate } from '../compiler/generate.js'
import type { Service } from '../runtime/service.js'
import { readSettings } from '../runtime/settings.js'
import { assertHandlersFit } from '../runtime/tools.js'
import type { Listening } from '../server/serve.js'
import { LintelError } from '../store/errors.js'
import { loadForServing } from './load-for-serving.js'
import type { ServeCommandOptions } from './options.js'
import { chooseService } from './project.js'
import { runServer } from './run-server.js'
import { watchFiles } from './watch-files.js'
import { isForeignFrame } from './watch-log.js'
import { trackModules } from './watch-modules.js'

/** Requests wait for a reload, so a module that awaits something for ever must not be waited for. */
const IMPORT_PATIENCE_MS = 30_000

/** What no edit can mend. */
function isFatal(error: unknown): boolean {
  if (!(error instanceof LintelError)) return false
  const { syscall } = (error.cause ?? {}) as NodeJS.ErrnoException
  return error.code === 'conflict' || error.code === 'unavailable' || syscall !== undefined
}

/** A mistake in the service's own code, without the frames of what loaded it. */
function describe(error: unknown): string {
  if (error instanceof LintelError || error instanceof SpecError) return error.message
  return (error instanceof Error ? String(error.stack) : inspect(error))
    .split('\n')
    .filter((line) => !(/^\s+at /.test(line) && isForeignFrame(line)))
    .join('\n')
}

function printWarnings(warnings: readonly Diagnostic[], { json }: ServeCommandOptions): void {
  if (warnings.length === 0) return
  if (json) console.log(JSON.stringify({ warnings }))
  else console.error(warnings.map(formatWarning).join('\n'))
}

async function giveUp(): Promise<never> {
  await sleep(IMPORT_PATIENCE_MS, undefined, { ref: false })
  throw new LintelError('setup', `The handlers did not finish loading in ${IMPORT_PATIENCE_MS / 1000} seconds.`)
}

/** Serves in this process throughout, because only one process can have the embedded database. */
export async function serveAndWatch(given: ServeCommandOptions): Promise<void> {
  // A bad setting ends the command here, since no edit could mend it.
  readSettings()
  const name = chooseService(given.service)
  const options = { ...given, service: name }
  const forgetModules = trackModules(process.cwd())
  let server: Listening | undefined
  const warnings: Diagnostic[] = []

  async function load(): Promise<Service> {
    await generate(process.cwd(), name, { warn: (warning) => warnings.push(warning) })
    forgetModules()
    const service = await Promise.race([loadForServing(options), giveUp()])
    // Before any migration runs: the last good version may need the tables as they are.
    assertHandlersFit(service)
    return service
  }

  async function update(changed: string[]): Promise<void> {
    try {
      if (!server) {
        server = await runServer(await load(), options)
        return
      }
      await server.reload(load)
      console.log(options.json ? JSON.stringify({ reloaded: true, changed }) : `Reloaded: ${changed.join(', ')}`)
    } catch (error) {
      if (!server && isFatal(error)) throw error
      const state = server ? 'The last good version is still serving.' : 'Nothing is served until this is mended.'
      if (options.json) console.log(JSON.stringify({ reloaded: false, changed, error: describe(error) }))
      else console.error(`\n${describe(error)}\n\n${state}\n`)
    } finally {
      // Last, so that the welcome does not push them off the screen and a script still reads the URL first.
      printWarnings(warnings.splice(0), options)
    }
  }

  const nextChanges = await watchFiles([`spec/${name}`, 'src', ...(options.overlay ? [options.overlay] : [])])
  await update([])
  for (;;) await update(await nextChanges())
}
