import { type Command, InvalidArgumentError } from 'commander'
import type { OwnLimit } from '../../store/own-limits.js'
import { limitsText } from '../limits-text.js'
import { operate } from '../operate.js'
import { type CommonOptions, noneAsNull, serviceCommand } from '../options.js'
import { table } from '../output.js'

function maxOrUnlimited(text: string): OwnLimit['max'] {
  if (/^\d+$/.test(text)) return Number(text)
  if (text.toLowerCase() === 'unlimited') return 'unlimited'
  throw new InvalidArgumentError('It must be a whole number, in digits alone, or unlimited.')
}

export function registerLimits(program: Command): void {
  const limits = program.command('limits').description("show an account's use of its limits, and give it its own")

  serviceCommand(limits, 'set', "give one account a number in place of its plan's, from its next request on")
    .argument('<account>', 'its name')
    .argument('<limit>', "one of the spec's limits")
    .argument('<max>', 'a whole number, 0 for no access, or unlimited', maxOrUnlimited)
    .option('--until <date>', "when the plan's holds again: an ISO day or timestamp (UTC unless it has a zone)")
    .action((account: string, limit: string, max: OwnLimit['max'], options: CommonOptions & { until?: string }) =>
      operate(
        options,
        (lintel) => lintel.limits.set(account, limit, max, { until: noneAsNull(options.until) }),
        (own) => table([{ account, ...own }], ''),
      ),
    )

  serviceCommand(limits, 'unset <account> <limit>', "put an account back on its plan's number").action(
    (account: string, limit: string, options: CommonOptions) =>
      operate(
        options,
        (lintel) => lintel.limits.unset(account, limit),
        ({ max }) => `${account} no longer has its own number for ${limit}, which was ${max}.`,
      ),
  )

  serviceCommand(limits, 'show <account>', "show each limit's number, how much is used, and when it frees").action(
    (account: string, options: CommonOptions) =>
      operate(
        options,
        (lintel) => lintel.limits.show(account),
        (shown) => limitsText(account, shown),
      ),
  )
}
