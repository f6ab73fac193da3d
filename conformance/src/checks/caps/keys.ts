import { maxFor } from '../../config/limit.js'
import { counted } from '../../config/units.js'
import { defineChecks } from '../../run/check.js'
import type { Run } from '../../run/run.js'
import { demand, Skip } from '../../verdict.js'
import { type CapSubject, capSubjects, lacking } from './subjects.js'

const LARGEST_MAX = 100
/** How many more keys are asked for at once than the limit allows. */
const SURPLUS = 3

/** Makes keys in one account, as its owner would. */
class Customer {
  readonly live: string[] = []

  constructor(
    private readonly maker: NonNullable<Run['target']['keyMaker']>,
    private readonly account: string,
  ) {}

  /** Asks for a key for each user at once, and says how many were made. */
  async make(users: string[]): Promise<number> {
    const ids = await Promise.all(users.map((user) => this.maker.make(this.account, user)))
    const made = ids.filter((id) => id !== undefined)
    this.live.push(...made)
    return made.length
  }

  async revoke(count: number): Promise<void> {
    for (const id of this.live.splice(0, count)) await this.maker.revoke(id)
  }
}

async function judge(customer: Customer, { cap, max, binds }: CapSubject, hasRoomBeside: boolean): Promise<string> {
  // For an account's limit each key has a user of its own, so that no limit for each user comes first.
  const usersFor = (count: number, from = 1): string[] =>
    Array.from({ length: count }, (_, index) => `user-${cap.per === 'user' ? 1 : from + index}`)
  const asked = max + (binds ? SURPLUS : 1)
  const made = await customer.make(usersFor(asked))
  const due = binds ? max : asked
  demand(made === due, `${due} of ${counted(asked, 'key')} to be made at once`, undefined, `${made} were made`)
  if (!binds || max === 0) return `Made ${made} of ${asked}.`

  await customer.revoke(1)
  const again = await customer.make(usersFor(2, asked + 1))
  demand(again === 1, 'room for one key after one was revoked', undefined, `${again} of 2 were made`)
  if (cap.per === 'user' && hasRoomBeside) {
    demand((await customer.make(['user-2'])) === 1, 'a key for another user', undefined, 'a refusal')
  }
  return `Made ${made} of ${asked}, and one more after revoking one.`
}

async function checkKeys(run: Run, subject: CapSubject): Promise<string> {
  const { cap, plan, max, binds } = subject
  const { keyMaker } = run.target
  if (max > LARGEST_MAX) throw new Skip(`The kit makes at most ${LARGEST_MAX} keys at a limit.`, 'contract')
  if (!run.target.isBorrowed) throw new Skip('Needs fixtures, through which the kit can make keys.', 'hook')
  const account = keyMaker?.accounts.find((one) => plan === undefined || one.plan === plan)
  if (!keyMaker || !account) throw lacking(run, subject, 'an account under customers in the set of fixtures')

  const rivals = run.contract.caps.filter(
    (other) => other !== cap && other.counts === 'keys' && other.enforce !== false,
  )
  const roomOf = (per: string): number =>
    Math.min(...rivals.filter((other) => other.per === per).map((other) => maxFor(other, account.plan)))
  const userRoom = cap.per === 'user' || roomOf('user') === 0 ? roomOf('user') : Infinity
  if (Math.min(roomOf('account'), userRoom) < max + Number(!binds)) {
    throw new Skip('Another limit is reached first.', 'circumstance')
  }
  const customer = new Customer(keyMaker, account.id)
  try {
    return await judge(customer, subject, roomOf('account') > max)
  } finally {
    await customer.revoke(Infinity)
  }
}

export const keysCheck = defineChecks(
  {
    id: 'limits.keys',
    rule: 'Of the keys that are asked for at once, just the declared number is made. Revoking one makes room for one.',
    needs: 'a limit that counts keys; fixtures with customers',
  },
  (run) => capSubjects(run, 'keys'),
  checkKeys,
)
