import { onPlan } from '../../definition/limits.js'
import { type Block, blocks, bullets, code, codeBlock, table } from '../markdown.js'
import type { Model, ToolModel } from '../model.js'
import { durationInWords } from '../units.js'
import { amountOf, listOf } from '../words.js'
import { REPLAY_OWNER } from './page-advice.js'
import { PERIOD_STARTS } from './page-counts.js'
import { literal } from './print.js'

/** Undefined for a tool that is free, or whose handler quotes each call. */
export function priceOf({ paid }: ToolModel): string | undefined {
  if (paid?.metered) return 'What the call used, and never more than its `maxCredits`'
  return paid?.price === undefined ? undefined : `${amountOf(paid.price, 'credit')} a call`
}

export function creditsSection(model: Model): Block {
  const { spec, rules, tools } = model
  const paid = tools.filter((tool) => tool.paid)
  if (!rules.credits || paid.length === 0) return undefined
  const { replayMs, dailyDefault } = rules.credits
  const names = paid.map(({ name }) => code(name))
  const prices = paid.map((tool) => [code(tool.name), priceOf(tool) ?? 'Depends on the arguments'])
  const balance = spec.credits?.balance
  const charge = { 'lintel/charge': { credits: paid[0]?.paid?.exampleCost, requestId: '...' } }
  return blocks(
    '## Credits',
    `${listOf(names)} ${names.length > 1 ? 'spend' : 'spends'} the account's credits. Every other tool is free.`,
    paid.some(priceOf) && table(['Tool', 'Price'], prices),
    bullets(
      'A paid call must carry `maxCredits`, the most that it may spend. If it could cost more, the refusal gives the cost.',
      "The possible cost is held while the call runs, against the balance and against the key's limit for the UTC day, if it has one.",
      meteredNote(paid),
      dailyDefault !== undefined &&
        `A new key may spend ${amountOf(dailyDefault, 'credit')} a day, unless it is given another limit. Its owner can change that in Settings.`,
      'Only a call that succeeds is charged. A refusal or a failure spends nothing.',
      'Send an `idempotencyKey`, and the same one when you retry. For ' +
        `${durationInWords(replayMs)}, the same key and arguments (\`maxCredits\` aside) return the first ` +
        'result at no charge. Without one, a retry is a second purchase.',
      REPLAY_OWNER,
      balance && `${code(balance.tool)} gives the balance.`,
    ),
    "A paid result says in `_meta` what was charged, and in which request. A retry that gets the first result shows the first call's charge.",
    codeBlock('json', literal({ _meta: charge })),
    allowanceSection(model),
  )
}

function meteredNote(paid: readonly ToolModel[]): Block {
  const names = paid.filter((tool) => tool.paid?.metered).map(({ name }) => code(name))
  if (names.length === 0) return undefined
  return (
    `${listOf(names)} ${names.length > 1 ? 'are' : 'is'} **metered**. Such a call holds as much of its \`maxCredits\` as ` +
    'the balance and the limits leave, and gets back what it did not use. If its work would cost more than it holds, ' +
    'it is refused and spends nothing. Other calls cannot spend what it holds, so ask for no more than you need.'
  )
}

function allowanceSection({ rules: { credits, plans } }: Model): Block {
  if (!credits?.allowance) return undefined
  const { amount, period } = credits.allowance
  const inWords = (count = 0): string => (count === 0 ? 'None' : `${amountOf(count, 'credit')} per ${period}`)
  const renewal = `The allowance renews ${PERIOD_STARTS[period]}. It is spent before bought credits, and what is left of it does not roll over.`
  if (typeof amount === 'number')
    return amount > 0 && blocks('## Included credits', `Every account gets ${inWords(amount)}. ${renewal}`)
  return blocks(
    '## Included credits',
    table(
      ['Plan', 'Allowance'],
      plans.map((plan) => [code(plan), inWords(onPlan(amount, plan))]),
    ),
    `${renewal} It follows a change of plan at once.`,
  )
}
