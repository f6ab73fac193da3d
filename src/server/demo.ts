import { Admission } from '../runtime/admission/admission.js'
import { createApp } from '../runtime/app.js'
import { Credentials } from '../runtime/auth/credentials.js'
import type { Runtime } from '../runtime/runtime.js'
import type { Seeder } from '../runtime/service.js'
import { readSetting, writeSetting } from '../store/settings.js'
import { createAgent, patient } from './agent.js'
import type { Instance } from './instance.js'

export const DEMO_ACCOUNT = 'demo'
const DEMO_CREDITS = 1000
const DEMO_KEY = { name: 'Demo key' }

/** Seeding must not use up the budgets of the first real calls, nor wait for a tight one. */
function withoutLimits(runtime: Runtime): Runtime {
  const definition = { ...runtime.definition, limits: [] }
  const credentials = new Credentials(definition, runtime.database, runtime.publicUrl)
  return {
    ...runtime,
    definition,
    credentials,
    admission: new Admission(definition, runtime.database, credentials),
    tools: new Map([...runtime.tools].map(([name, tool]) => [name, { ...tool, limits: [] }])),
    log: runtime.log.child({}, { level: runtime.log.isLevelEnabled('warn') ? 'warn' : runtime.log.level }),
  }
}

/** At the embedded database's first start, makes the demo account and whatever the service adds. Returns its key. */
export async function seedDemo({ runtime, operations }: Instance): Promise<string | undefined> {
  const { database, definition, handlers, publicUrl } = runtime
  if (!database.embedded) return undefined
  const state = await readSetting(database, 'demo')
  if (state === 'made') return undefined
  const taken = new Set((await operations.accounts.list()).map((account) => account.name))
  if (taken.has(DEMO_ACCOUNT)) {
    if (state !== 'begun') return undefined
    // The first start was killed before it showed its key. The account may be in use by now, so it stays as it is.
    const { token } = await operations.keys.create(DEMO_ACCOUNT, DEMO_KEY)
    await writeSetting(database, 'demo', 'made')
    return token
  }
  await writeSetting(database, 'demo', 'begun')

  const app = createApp(withoutLimits(runtime))
  const made: string[] = []
  const keys: { id: string; token: string }[] = []
  async function createAccount(wanted: string): Promise<Seeder> {
    // The operator may have made accounts before the first start.
    const name = taken.has(wanted) ? `${DEMO_ACCOUNT}-${wanted}` : wanted
    await operations.accounts.create(name, { credits: definition.credits ? DEMO_CREDITS : 0 })
    made.push(name)
    const key = await operations.keys.create(name, DEMO_KEY)
    keys.push(key)
    return patient(createAgent(app.fetch, { url: `${publicUrl}/mcp`, name, token: key.token }))
  }

  try {
    const account = await createAccount(DEMO_ACCOUNT)
    await handlers.demo?.({ account, createAccount })
  } catch (error) {
    // So that the next start, with the hook mended, is a first start again.
    for (const name of made) await operations.accounts.remove(name)
    throw error
  }
  await writeSetting(database, 'demo', 'made')
  return keys[0]?.token
}
