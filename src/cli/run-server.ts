import { setTimeout as sleep } from 'node:timers/promises'
import { findAccountId } from '../operations/account-lookup.js'
import { describeError, flushLog } from '../runtime/log.js'
import type { Service } from '../runtime/service.js'
import { readSettings } from '../runtime/settings.js'
import { DEMO_ACCOUNT, seedDemo } from '../server/demo.js'
import { type Listening, startListening } from '../server/serve.js'
import type { ServeCommandOptions } from './options.js'
import { createWatchLog } from './watch-log.js'
import { type Started, welcome } from './welcome.js'

const LAST_ANSWERS_MS = 1000

export async function runServer(service: Service, options: ServeCommandOptions): Promise<Listening> {
  const settings = readSettings()
  let demoKey: string | undefined
  let signInUrl: string | undefined
  const listening = await startListening(service, settings, {
    log: options.watch && !options.json ? createWatchLog(settings.logLevel) : undefined,
    async beforeOpening(starting) {
      demoKey = await seedDemo(starting)
      const { database } = starting.runtime
      if (database.embedded && (await findAccountId(database, DEMO_ACCOUNT))) {
        signInUrl = (await starting.operations.accounts.link(DEMO_ACCOUNT)).url
      }
    },
  })
  const { instance, url, close } = listening
  const { log, publicUrl } = instance.runtime

  const exit = (code: number): Promise<never> => flushLog(log).then(() => process.exit(code))
  const stop = (): void => {
    // npm and a terminal may each send the signal, so a second one does not cut the drain short.
    close().then(
      () => exit(instance.runtime.database.health?.failure ? 1 : 0),
      (error: unknown) => {
        log.error({ error: describeError(error) }, 'stopping failed')
        return exit(1)
      },
    )
  }
  process.on('SIGTERM', stop).on('SIGINT', stop)
  instance.runtime.database.health?.lost.then(async ({ message }) => {
    console.error(message)
    // Calls in flight get a moment to be told.
    await Promise.race([close().catch(() => {}), sleep(LAST_ANSWERS_MS)])
    await exit(1)
  })
  // A promise that one handler left behind must not take every other call down with it.
  process.on('unhandledRejection', (error) => log.error({ error: describeError(error) }, 'unhandled rejection'))

  const started: Started = { service: service.definition.name, url, publicUrl, demoKey, signInUrl }
  // One line, like the log that follows it.
  console.log(
    options.json ? JSON.stringify(started) : welcome(started, service.definition, settings, options.source.command),
  )
  return listening
}
