import type { Role } from '../../definition/scenarios.js'
import type { AccountOptions } from '../../operations/accounts.js'
import { newFixtureId } from '../../operations/fixtures.js'
import type { KeyOptions } from '../../operations/keys.js'
import type { AllOperations } from '../../operations/operations.js'

export type Caller = Role | 'primary'

const CREDITS = 1_000_000

/** The callers with an account of their own. The rest have a key of the primary one. */
const ACCOUNTS: Partial<Record<Caller, AccountOptions>> = {
  primary: { credits: CREDITS },
  other: { credits: CREDITS },
  newcomer: {},
  noCredits: { credits: 0 },
  trialEnded: { credits: CREDITS, trialEndsAt: '2000-01-01' },
}

const KEYS: Partial<Record<Caller, KeyOptions & { user?: string }>> = {
  colleague: { user: 'user-2' },
  scoped: { scopes: [] },
  dailyCapped: { dailyCredits: 0 },
}

/** The keys of one run of a scenario. Each is made, with its account, when it is first needed. */
export class Callers {
  private readonly accounts = new Set<string>()
  private readonly tokens = new Map<Caller, string>()

  constructor(
    private readonly operations: AllOperations,
    private readonly run: string,
  ) {}

  async tokenOf(caller: Caller): Promise<string> {
    const known = this.tokens.get(caller)
    if (known) return known
    const account = await this.accountOf(ACCOUNTS[caller] ? caller : 'primary')
    const { token } = await this.operations.fixtures.createKey(account, { user: 'user-1', ...KEYS[caller] })
    this.tokens.set(caller, token)
    return token
  }

  private async accountOf(owner: Caller): Promise<string> {
    const name = `${owner}-${this.run}`
    if (this.accounts.has(name)) return name
    const { balance } = await this.operations.accounts.create(name, { ...ACCOUNTS[owner], externalId: newFixtureId() })
    // As in the kit's fixtures, an account that was given no credits has used up any allowance.
    if (!ACCOUNTS[owner]?.credits && balance > 0) await this.operations.credits.spend(name, balance)
    this.accounts.add(name)
    return name
  }
}
