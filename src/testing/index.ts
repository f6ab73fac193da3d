import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { isStale } from '../compiler/spec-hash.js'
import type { AccountOptions } from '../operations/accounts.js'
import { withoutUndefined } from '../operations/input.js'
import type { KeyOptions } from '../operations/keys.js'
import type { Operations } from '../operations/operations.js'
import type { Service, ToolTypes } from '../runtime/service.js'
import { readSettings, textOf } from '../runtime/settings.js'
import { type Agent, createAgent } from '../server/agent.js'
import { startInstance } from '../server/instance.js'
import { copyBlankDatabase } from '../store/embedded/directory.js'
import { LintelError } from '../store/errors.js'

export type { Agent, CallError, Outcome } from '../server/agent.js'

export interface TestAgentOptions extends AccountOptions, Omit<KeyOptions, 'name'> {
  /** An account to create, or one that an earlier agent created. Left out, the agent gets one of its own. */
  account?: string
  user?: string
}

export interface TestClient<Tools extends ToolTypes> extends Operations {
  /** An agent with a new key. */
  agent(options?: TestAgentOptions): Promise<Agent<Tools> & { token: string; keyId: string }>
  /** Any request to the service, such as for a file's link. A path is enough. */
  fetch(url: string, init?: RequestInit): Promise<Response>
  close(): Promise<void>
}

const PUBLIC_URL = 'http://localhost'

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
  assertFresh(service)
  const dataDir = await mkdtemp(join(tmpdir(), 'lintel-test-'))
  const removeData = (): Promise<void> => rm(dataDir, { recursive: true, force: true })
  if (!databaseUrl)
    await copyBlankDatabase(join(readSettings().dataDir, '.blank'), join(dataDir, service.definition.folder))
  const logLevel = textOf('LINTEL_LOG_LEVEL') ?? 'error'
  const settings = readSettings({ databaseUrl: databaseUrl ?? null, dataDir, logLevel, metricsPort: null })
  const { app, operations, close } = await startInstance(service, settings, PUBLIC_URL).catch(
    async (error: unknown) => {
      await removeData()
      throw error
    },
  )

  const accounts = new Map<string, Promise<unknown>>()
  return {
    ...operations,
    async agent({ account = `account-${crypto.randomUUID().slice(0, 8)}`, ...options } = {}) {
      const { credits, trialEndsAt, verified, plan, externalId, ...ofKey } = options
      const ofAccount = withoutUndefined({ credits, trialEndsAt, verified, plan, externalId })
      if (!accounts.has(account)) accounts.set(account, operations.accounts.create(account, ofAccount))
      await accounts.get(account)
      const { id, token } = await operations.keys.create(account, withoutUndefined(ofKey))
      return { ...createAgent<Tools>(app.fetch, { url: `${PUBLIC_URL}/mcp`, name: account, token }), token, keyId: id }
    },
    fetch: async (url, init) => app.fetch(new Request(new URL(url, PUBLIC_URL), init)),
    close: () => close().finally(removeData),
  }
}
