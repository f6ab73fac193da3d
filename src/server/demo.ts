import { callerValuesOf } from '../definition/caller-values.js'
import { dailyDefaultOf } from '../definition/credits.js'
import type { Definition } from '../definition/definition.js'
import { TooManyKeys } from '../operations/key-caps.js'
import type { Seeder } from '../runtime/service.js'
import { handlersOf } from '../runtime/tools.js'
import { readSetting, writeSetting } from '../store/settings.js'
import { createAgent, patient } from './agent.js'
import { withoutLimits } from './assemble.js'
import type { Instance } from './instance.js'

export const DEMO_ACCOUNT = 'demo'
const DEMO_CREDITS = 1000

/** An upstream that must be told the user refuses a key that has none. */
const demoKeyOptions = (definition: Definition): { name: string; user?: string } => ({
  name: 'Demo key',
  ...(callerValuesOf(definition).has('user') && { user: DEMO_ACCOUNT }),
})

/** Where a limit on keys leaves it no room, the account gets terms of its own, so that the first start has a key to show. */
async function createDemoKey(instance: Instance, account: string): Promise<{ id: string; token: string }> {
  const { operations, runtime } = instance
  try {
    return await operations.keys.create(account, demoKeyOptions(runtime.definition))
  } catch (error) {
    if (!(error instanceof TooManyKeys)) throw error
    await operations.limits.set(account, error.cap.limit.name, error.cap.max + 1)
    return createDemoKey(instance, account)
  }
}

/** At the embedded database's first start, makes the demo account and whatever the service adds. Returns its key. */
export async function seedDemo(instance: Instance): Promise<string | undefined> {
  const { runtime, operations } = instance
  const { service, database, definition, publicUrl, log } = runtime
  if (!database.embedded) return undefined
  const state = await readSetting(database, 'demo')
  if (state === 'made') return undefined
  const existing = await operations.accounts.list()
  const taken = new Set(existing.map((account) => account.name))
  if (taken.has(DEMO_ACCOUNT)) {
    if (state !== 'begun') return undefined
    // The first start was killed before it showed its key. The account may be in use by now, so it stays as it is.
    const { token } = await createDemoKey(instance, DEMO_ACCOUNT)
    await writeSetting(database, 'demo', 'made')
    return token
  }
  await writeSetting(database, 'demo', 'begun')

  const quietLog = log.child({}, { level: log.isLevelEnabled('warn') ? 'warn' : log.level })
  const fetch = await withoutLimits(service, { ...runtime, log: quietLog })
  const dailyDefault = dailyDefaultOf(definition)
  const made: string[] = []
  const keys: { id: string; token: string }[] = []
  async function createAccount(wanted: string): Promise<Seeder> {
    // The operator may have made accounts before the first start.
    const name = taken.has(wanted) ? `${DEMO_ACCOUNT}-${wanted}` : wanted
    // A header with {account.externalId} may be added to the spec later, when this account is already made.
    const getsExternalId =
      Object.keys(definition.upstreams).length > 0 && !existing.some((one) => one.externalId === name)
    await operations.accounts.create(name, {
      credits: definition.credits ? DEMO_CREDITS : 0,
      ...(getsExternalId && { externalId: name }),
    })
    made.push(name)
    const key = await createDemoKey(instance, name)
    keys.push(key)
    // The default daily limit comes back once the hook has spent what it needs.
    if (dailyDefault !== null) await operations.keys.update(key.id, { dailyCredits: null })
    return patient(createAgent(fetch, { url: `${publicUrl}/mcp`, name, token: key.token }))
  }

  try {
    const account = await createAccount(DEMO_ACCOUNT)
    await handlersOf(service).demo?.({ account, createAccount })
    if (dailyDefault !== null)
      for (const { id } of keys) await operations.keys.update(id, { dailyCredits: dailyDefault })
  } catch (error) {
    // So that the next start, with the hook mended, is a first start again.
    for (const name of made) await operations.accounts.remove(name)
    throw error
  }
  await writeSetting(database, 'demo', 'made')
  return keys[0]?.token
}
