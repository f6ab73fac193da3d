import type { Contract } from '../../config/contract.js'
import { capacityFor, dependsOnPlan, type Limit, maxFor, type NamedLimit, plansNamedBy } from '../../config/limit.js'
import type { Run } from '../../run/run.js'
import { demand, Skip } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import { wordsOf } from '../../wire/messages.js'
import { codeIn, detailIn, saysExactly, sentenceFor } from '../../wire/sentences.js'
import { limitCheck, refusalOf } from './limit-check.js'

/** An agent should wait out a window or a minute, and stop for anything longer. */
const codeWhenFull = ({ period }: Limit): string => (period && period !== 'minute' ? 'quota_exceeded' : 'rate_limited')

/** The link is due where the caller could get more. */
function upgradeUrlFor({ plans = [] }: Contract, limit: NamedLimit, plan: string | undefined): string | undefined {
  const offersMore = [...plans, ...plansNamedBy(limit)].some((other) => maxFor(limit, other) > maxFor(limit, plan))
  return typeof limit.max === 'number' || offersMore ? limit.upgradeUrl : undefined
}

/** What fills the placeholders that the kit can know: plainly, and as a server might write them for people. */
function spellingsOf(max: number, burst: number, plan: string | undefined): Record<string, string>[] {
  const plain = { max: String(max), burst: String(burst), ...(plan && { plan }) }
  const capitalized = plan && { plan: plan.charAt(0).toUpperCase() + plan.slice(1) }
  const grouped = { max: max.toLocaleString('en'), burst: burst.toLocaleString('en') }
  return [plain, { ...plain, ...capitalized }].flatMap((values) => [values, { ...values, ...grouped }])
}

/** Holds a refusal by this limit to its code, its sentence with the caller's own numbers, and its link. */
export function demandWords({ contract, client }: Run, limit: NamedLimit, code: string, reply: Reply): void {
  const plan = client.sendOf(reply)?.key?.plan
  if (!plan && dependsOnPlan(limit)) throw new Skip('Needs plan in the target, as this limit depends on it.', 'key')
  const [max, burst] = [maxFor(limit, plan), capacityFor(limit, plan)]
  const upgradeUrl = upgradeUrlFor(contract, limit, plan)
  const [words, sentence] = [wordsOf(reply), sentenceFor(contract, code)]

  if (contract.errorCodes) {
    demand(sentence === undefined || codeIn(reply) === code, `the code ${code}`, reply)
    const named = detailIn(reply, undefined, 'limit')
    demand(typeof named !== 'string' || named === limit.name, `limit: ${limit.name} beside the code`, reply)
    const expected = upgradeUrl ? `upgradeUrl: ${upgradeUrl} beside the code` : 'no upgradeUrl, as no plan has more'
    demand(!limit.upgradeUrl || detailIn(reply, undefined, 'upgradeUrl') === upgradeUrl, expected, reply)
  }
  if (upgradeUrl) {
    const isLinked = words.includes(upgradeUrl) || JSON.stringify(reply.messages).includes(upgradeUrl)
    demand(isLinked, `the link ${upgradeUrl} in the refusal`, reply)
  }
  if (sentence === undefined) return
  const { phrases = {} } = contract
  const whole = [sentence, burst !== max && phrases.burst, upgradeUrl && phrases.upgrade].filter(Boolean).join(' ')
  const spellings = spellingsOf(max, burst, plan).map((values) => ({ ...values, ...(upgradeUrl && { upgradeUrl }) }))
  const filled = whole.replace(/\{(\w+)\}/g, (written, name) => Object(spellings[0])[name] ?? written)
  demand(
    spellings.some((values) => saysExactly(words, whole, values)),
    `the words "${filled}"`,
    reply,
  )
}

export const refusalWordsCheck = limitCheck(
  {
    id: 'limits.refusal-words',
    rule: "The refusal has its code, and its sentence with the key's own numbers and plan. It has the upgradeUrl where there is more to get.",
    needs: 'upgradeUrl, or the sentence for the limit',
  },
  ({ burst }, limit, run) => {
    demandWords(run, limit, codeWhenFull(limit), refusalOf(burst))
    return undefined
  },
  (limit, { contract }) => limit.upgradeUrl !== undefined || sentenceFor(contract, codeWhenFull(limit)) !== undefined,
)
