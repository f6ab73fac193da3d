import { readSettings } from '../runtime/settings.js'
import { LintelError } from '../store/errors.js'
import { isoMilliseconds } from '../store/precise-date.js'
import { readSetting } from '../store/settings.js'
import { createSignIn, SIGN_IN_PATH } from '../store/sign-ins.js'
import { type AccountRef, accountIdOf } from './account-lookup.js'
import { checkedText, invalid } from './input.js'
import { assertOptions, type OptionRules } from './options.js'
import type { Store } from './store.js'

export interface LinkOptions {
  /** Left out, the link opens the whole account, with every user's keys. Undefined and null are refused. */
  user?: string
}

export interface SignInLink {
  url: string
  expiresAt: string
}

const LINK: OptionRules<LinkOptions> = { user: 'to open the whole account' }

export async function createLink(store: Store, account: AccountRef, options: LinkOptions = {}): Promise<SignInLink> {
  const { database } = store
  assertOptions(options, LINK)
  if (options.user === null) throw invalid(`user is null. Give it a value, or leave it out ${LINK.user}.`)
  const user = 'user' in options ? checkedText('A user', options.user) : null
  const accountId = await accountIdOf(database, account)
  const base = store.publicUrl ?? readSettings().publicUrl ?? (await readSetting(database, 'public-url'))
  if (!base) {
    throw new LintelError(
      'setup',
      "A link needs the server's address. Set LINTEL_PUBLIC_URL, or start the server once.",
    )
  }
  const { token, expiresAt } = await createSignIn(database, 'link', { accountId, user })
  return { url: `${base}${SIGN_IN_PATH}?token=${token}`, expiresAt: isoMilliseconds(expiresAt) }
}
