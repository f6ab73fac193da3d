import { readSettings } from '../runtime/settings.js'
import { LintelError } from '../store/errors.js'
import { readSetting } from '../store/settings.js'
import { createSignIn, SIGN_IN_PATH } from '../store/sign-ins.js'
import { type AccountRef, accountIdOf } from './account-lookup.js'
import { checkedText, invalid, optional } from './input.js'
import type { Store } from './store.js'

export interface LinkOptions {
  /** Left out, the link opens the whole account, with every user's keys. */
  user?: string | null
}

export interface SignInLink {
  url: string
  expiresAt: string
}

export async function createLink(store: Store, account: AccountRef, options: LinkOptions = {}): Promise<SignInLink> {
  const { database } = store
  // A user's id in place of the options would otherwise open the whole account.
  if (typeof options !== 'object' || options === null) throw invalid('Name the user as { user }.')
  const user = optional(options.user, (text) => checkedText('A user', text)) ?? null
  const accountId = await accountIdOf(database, account)
  const base = store.publicUrl ?? readSettings().publicUrl ?? (await readSetting(database, 'public-url'))
  if (!base) {
    throw new LintelError(
      'setup',
      "A link needs the server's address. Set LINTEL_PUBLIC_URL, or start the server once.",
    )
  }
  const { token, expiresAt } = await createSignIn(database, 'link', { accountId, user })
  return { url: `${base}${SIGN_IN_PATH}?token=${token}`, expiresAt: expiresAt.toISOString() }
}
