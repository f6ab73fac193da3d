// The program in a built server.mjs. Whatever this imports is bundled, so it must reach neither jiti nor the compiler.
import { relative } from 'node:path'
import { Command, Option } from 'commander'
import { assertDatabaseChosen } from '../operations/database-choice.js'
import type { Service } from '../runtime/service.js'
import { readSettings } from '../runtime/settings.js'
import { LINTEL_VERSION } from '../store/assets.js'
import { LintelError } from '../store/errors.js'
import { assertHasDatabase, warnOfMissing } from './built/beside.js'
import type { Built } from './built/built.js'
import { showSourceLines } from './built/stack-traces.js'
import { keepHeapSmall } from './heap.js'
import { type ServeCommandOptions, type ServiceSource, serviceCommand } from './options.js'
import { registerOperations, runProgram } from './program.js'
import { shellQuoted } from './shell.js'

const ABOUT_THE_PROGRAM = ['-h', '--help', '-V', '--version']

type Exported = Service | undefined

function sourceOf(built: Built, importService: () => Promise<Exported>): ServiceSource {
  return {
    command: `node ${shellQuoted(relative('.', process.argv[1] as string))}`,
    async load(wanted): Promise<Service> {
      if (wanted !== undefined && wanted !== built.service) {
        throw new LintelError('setup', `This file was built from the service ${built.service}, not ${wanted}.`)
      }
      const settings = readSettings()
      assertHasDatabase(settings, built)
      assertDatabaseChosen(built.service, settings)
      warnOfMissing(built)
      const service = await importService()
      if (service?.definition) return { ...service, definition: built.overlaid ?? service.definition }
      throw new LintelError('setup', "The service's default export must be what defineService returns.")
    },
  }
}

async function serve(options: ServeCommandOptions): Promise<void> {
  if (options.overlay !== undefined) {
    throw new LintelError('invalid', 'A built server has no spec to merge over. Give --overlay to "lintel build".')
  }
  keepHeapSmall()
  const service = await options.source.load(options.service)
  const { runServer } = await import('./run-server.js')
  await runServer(service, options)
}

function run(built: Built, source: ServiceSource): Promise<void> {
  const program = new Command('node server.mjs')
    .description(`The service ${built.service}. With no command, it serves.`)
    .version(`Lintel ${LINTEL_VERSION}`)
  serviceCommand(program, 'serve', 'apply pending migrations and serve the MCP endpoint')
    .addOption(new Option('--overlay <file>').hideHelp())
    .action(serve)
  registerOperations(program)

  const args = process.argv.slice(2)
  const [first] = args
  const isServing = first === undefined || (first.startsWith('-') && !ABOUT_THE_PROGRAM.includes(first))
  return runProgram(program, source, isServing ? ['serve', ...args] : args)
}

/**
 * Resolves when the command needs the service, to the function that hands it over. Only then may its modules run, since
 * they may read settings as they load.
 */
export function startBuilt(built: Built): Promise<(service: Exported) => void> {
  showSourceLines(built.lines)
  return new Promise((ask) => {
    const importService = (): Promise<Exported> => new Promise((handOver) => ask(handOver))
    void run(built, sourceOf(built, importService))
  })
}
