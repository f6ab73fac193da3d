import { defineCheck } from '../../run/check.js'
import { declared, Skip } from '../../verdict.js'
import { hasCode } from '../../wire/sentences.js'
import { Drain, toolsToDrain } from './drain.js'
import { demandExactStop, tooSlow } from './exact.js'
import { demandStyle } from './refusal.js'
import type { CapSubject } from './subjects.js'

const CODE = 'daily_limit'

export const dailyDefaultCheck = defineCheck(
  {
    id: 'credits.daily-default',
    rule: 'A key that was made without a daily limit can spend just the default in a day.',
    needs: 'credits.dailyDefault; credits.balance or a price; allow.spend; keys.defaultDaily',
    usesUp: "the key's daily limit",
  },
  async (run) => {
    const name = 'credits.dailyDefault'
    const max = declared(run.contract.credits?.dailyDefault, name)
    const cap = { name, counts: 'credits', per: 'key', max, period: 'day' } as const
    const subject: CapSubject = { name, cap, max, binds: true }
    // A default that is out of reach needs no key.
    toolsToDrain(run, subject)
    const [drain] = await Drain.open(run, subject, run.keyFor('defaultDaily'))
    const note = await demandExactStop(run, drain, CODE).catch((error) => {
      // Only a key that the server made itself is sure to get the default, and an upstream may not know such a key.
      const isUnknown = error instanceof Skip && error.reply && hasCode(run.contract, error.reply, 'missing_identity')
      throw isUnknown ? new Skip(error.message, 'circumstance', error.reply) : error
    })
    if (!drain.refusal) throw tooSlow()
    return [note, ...(max > 0 ? demandStyle(run, subject, drain.refusal, CODE) : [])].join(' ')
  },
)
