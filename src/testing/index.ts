import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { isStale } from '../compiler/spec-hash.js'
import type { Scenarios } from '../definition/scenarios.js'
import type { AccountOptions } from '../operations/accounts.js'
import { newFixtureId } from '../operations/fixtures.js'
import { withoutUndefined } from '../operations/input.js'
import type { KeyOptions } from '../operations/keys.js'
import type { Operations } from '../operations/operations.js'
import { assertCurrentFormat } from '../runtime/format.js'
import type { Service, ToolTypes } from '../runtime/service.js'
import { readSettings, textOf } from '../runtime/settings.js'
import { handlersOf } from '../runtime/tools.js'
import { fetchInProcess } from '../server/adapters/fetch.js'
import { type Agent, createAgent } from '../server/agent.js'
import { startInstance } from '../server/instance.js'
import { copyBlankDatabase } from '../store/embedded/directory.js'
import { LintelError } from '../store/errors.js'
import { runSteps } from './scenarios/run.js'
import { createStage, type Stage } from './scenarios/stage.js'

export type { Agent, CallError, Outcome } from '../server/agent.js'

export interface TestAgentOptions extends AccountOptions, Omit<KeyOptions, 'name'> {
  /** An account to create, or one that an earlier agent created. Left out, the agent gets one of its own. */
  account?: string
  user?: string
}

export interface TestClient<Tools extends ToolTypes> extends Operations {
  /** An agent with a new key: one of the service's own if it has `fixtureTokens`. */
  agent(options?: TestAgentOptions): Promise<Agent<Tools> & { token: string; keyId: string }>
  /** An agent that sends this token, such as one for the service's `authenticate`, or with null no key at all. */
  agentWith(token: string | null): Agent<Tools>
  /** Any request to the service, such as for a file's link. A path is enough. */
  fetch(url: string, init?: RequestInit): Promise<Response>
  /** The names of the spec's scenarios. */
  scenarios: string[]
  /** Runs one on new accounts, free of rate limits and quotas. Throws at the first step that does not hold. */
  runScenario(name: string): Promise<void>
  /** Runs them all in turn, and throws one error with every failure. */
  runScenarios(): Promise<void>
  close(): Promise<void>
}

const PUBLIC_URL = 'http://localhost'

const scenariosIn = ({ definition }: Service): Scenarios => (definition.documents.contract.scenarios ?? {}) as Scenarios

/** The names of a service's scenarios, for declaring a test for each before there is a client. */
export function scenariosOf(service: Service): string[] {
  assertCurrentFormat(service)
  return Object.keys(scenariosIn(service))
}

/** A test of yesterday's spec passes or fails for reasons that nobody can see. */
function assertFresh({ definition, generatedUrl }: Service): void {
  const { folder } = definition
  if (!isStale(fileURLToPath(new URL(`../../spec/${folder}`, generatedUrl)), definition)) return
  throw new LintelError(
    'setup',
    `generated/${folder} is older than spec/${folder}. Run "lintel generate", then test again.`,
  )
}

/**
 * Runs a service in this process, with no port: the same limits, credits and isolation as when it is served. Its
 * database is a throwaway embedded one unless `databaseUrl` is given; DATABASE_URL is never read.
 */
export async function createTestClient<Tools extends ToolTypes>(
  service: Service<Tools>,
  { databaseUrl }: { databaseUrl?: string } = {},
): Promise<TestClient<Tools>> {
  assertCurrentFormat(service)
  assertFresh(service)
  const dataDir = await mkdtemp(join(tmpdir(), 'lintel-test-'))
  const removeData = (): Promise<void> => rm(dataDir, { recursive: true, force: true })
  if (!databaseUrl)
    await copyBlankDatabase(join(readSettings().dataDir, '.blank'), join(dataDir, service.definition.folder))
  const logLevel = textOf('LINTEL_LOG_LEVEL') ?? 'error'
  const settings = readSettings({ databaseUrl: databaseUrl ?? null, dataDir, logLevel, metricsPort: null })
  const instance = await startInstance(service, settings, PUBLIC_URL).catch(async (error: unknown) => {
    await removeData()
    throw error
  })
  const { app, operations, close } = instance
  const fetch = fetchInProcess(app)

  const scenarios = scenariosOf(service)
  let stage: Promise<Stage> | undefined
  async function runScenario(name: string): Promise<void> {
    if (!scenarios.includes(name)) {
      throw new LintelError('invalid', `The spec has no scenario ${name}. It has ${scenarios.join(', ') || 'none'}.`)
    }
    stage ??= createStage(instance)
    await runSteps(name, scenariosIn(service)[name] ?? [], await stage)
  }

  // The service's key store knows an account by this alone.
  const defaultExternalId = (): string | undefined => (handlersOf(service).fixtureTokens ? newFixtureId() : undefined)
  const accounts = new Map<string, Promise<unknown>>()
  return {
    ...operations,
    async agent({ account = `account-${crypto.randomUUID().slice(0, 8)}`, ...options } = {}) {
      const { credits, trialEndsAt, verified, plan, externalId = defaultExternalId(), ...ofKey } = options
      const { dailyCredits = service.definition.credits?.dailyDefault } = ofKey
      const ofAccount = withoutUndefined({ credits, trialEndsAt, verified, plan, externalId })
      if (!accounts.has(account)) accounts.set(account, operations.accounts.create(account, ofAccount))
      await accounts.get(account)
      const { id, token } = await operations.fixtures.createKey(account, withoutUndefined({ ...ofKey, dailyCredits }))
      return { ...createAgent<Tools>(fetch, { url: `${PUBLIC_URL}/mcp`, name: account, token }), token, keyId: id }
    },
    agentWith: (token) => createAgent<Tools>(fetch, { url: `${PUBLIC_URL}/mcp`, name: 'agent', token }),
    fetch: async (url, init) => fetch(new Request(new URL(url, PUBLIC_URL), init)),
    scenarios,
    runScenario,
    async runScenarios() {
      // A test that ran nothing would pass.
      if (scenarios.length === 0) throw new LintelError('setup', 'The spec has no scenarios. Add some under scenarios.')
      const failures: Error[] = []
      for (const name of scenarios) await runScenario(name).catch((error: Error) => failures.push(error))
      if (failures.length > 0) throw new AggregateError(failures, failures.map(({ message }) => message).join('\n\n'))
    },
    close: () => close().finally(removeData),
  }
}
