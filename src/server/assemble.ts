import { withOwnKeys } from '../definition/own-keys.js'
import { accountOpener } from '../operations/first-use.js'
import { type AllOperations, createOperations } from '../operations/operations.js'
import type { Store } from '../operations/store.js'
import { type App, createApp } from '../runtime/app.js'
import type { Deployment } from '../runtime/deployment.js'
import { createRuntime, type Runtime } from '../runtime/runtime.js'
import type { Service } from '../runtime/service.js'
import { handlersOf } from '../runtime/tools.js'
import { outsideIssuerOf } from '../web/oauth/outside-issuer.js'
import { mountWeb, pagesForPeople } from '../web/routes.js'
import { createSite } from '../web/site.js'
import { fetchInProcess } from './adapters/fetch.js'
import type { Fetch } from './agent.js'

export interface Assembly {
  runtime: Runtime
  app: App
  operations: AllOperations
}

/** Whatever can go wrong with a service does so here, and there is nothing to close afterwards. */
export async function assemble(given: Service, deployment: Deployment): Promise<Assembly> {
  const service = handlersOf(given).authenticate ? { ...given, definition: withOwnKeys(given.definition) } : given
  const { database, publicUrl, settings } = deployment
  const store: Store = { service, database, publicUrl, unreported: [] }
  const operations = createOperations(store)
  const { fixturesToken } = settings
  const fixtures =
    fixturesToken === null ? undefined : (await import('./fixtures/routes.js')).fixturesFor(fixturesToken)

  const site = createSite(service.definition, deployment)
  const outsideIssuer = outsideIssuerOf(site)
  const runtime = await createRuntime(service, deployment, {
    openAccount: accountOpener(store),
    outsideIssuer,
    countedAddress: fixtures?.countedAddress,
  })
  store.counts = runtime
  const servedSite = { ...site, door: runtime.door, activity: runtime.activity, operations }
  const app = createApp(runtime, pagesForPeople(servedSite))
  mountWeb(app.router, servedSite)
  fixtures?.mount(app, runtime, store)
  return { runtime, operations, app }
}

/** The service once more, in this process and without its limits, for calls that must neither wait nor use up a budget. */
export async function withoutLimits(service: Service, deployment: Deployment): Promise<Fetch> {
  const unlimited = { ...service, definition: { ...service.definition, limits: [] } }
  const openAccount = accountOpener({ ...deployment, service, unreported: [] })
  return fetchInProcess(createApp(await createRuntime(unlimited, deployment, { openAccount })))
}
