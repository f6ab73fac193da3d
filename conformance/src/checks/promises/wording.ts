import type { Contract } from '../../config/contract.js'
import { takesKeys } from '../../config/target.js'
import { counted } from '../../config/units.js'
import { listOf } from '../../json.js'
import { type Check, defineCheck, perRun, type Trial } from '../../run/check.js'
import type { Run } from '../../run/run.js'
import type { Tool } from '../../tools/tool.js'
import { declared, Failure, orSkip, Skip } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import { request, toolCall } from '../../wire/messages.js'
import { detailIn, type Refusal, refusalsIn, saysForCode, sentenceFor } from '../../wire/sentences.js'
import { unknownKey } from '../auth.js'

/** A check that passed by causing a refusal, and the codes of which that refusal must have one. */
const CODES_OF_CHECKS: Record<string, string[]> = {
  'auth.no-key': ['unauthorized'],
  'auth.unknown-key': ['unauthorized'],
  'door.malformed': ['malformed_json', 'invalid_message'],
  'door.origin': ['forbidden_origin'],
  'door.post-only': ['method_not_allowed'],
  'door.accept': ['not_acceptable'],
  'door.body-size': ['body_too_large'],
  'door.depth': ['too_deep'],
  'door.outage': ['unavailable'],
  'protocol.unknown-method': ['method_not_found'],
  'protocol.unknown-version': ['unsupported_version'],
  'protocol.mirrored-headers': ['header_mismatch'],
  'batch.size': ['batch_too_large'],
  'tools.unknown-tool': ['unknown_tool'],
  'tools.invalid-input': ['invalid_arguments'],
  'scopes.refused': ['insufficient_scope'],
  'isolation.foreign-id': ['not_found'],
  'credits.max-credits': ['over_max_credits'],
  'credits.daily-limit': ['daily_limit'],
  'credits.low-balance': ['low_balance'],
  'credits.trial-ended': ['trial_ended'],
}
const CODES_OF_STATUSES: Record<number, string[]> = {
  401: ['unauthorized'],
  429: ['rate_limited', 'quota_exceeded', 'batch_over_limit', 'too_many_running'],
  503: ['unavailable', 'overloaded'],
}
const TEMPORARY = [
  'rate_limited',
  'quota_exceeded',
  'unavailable',
  'overloaded',
  'upstream_limited',
  'upstream_unavailable',
]
/** What a gateway says when the server has said nothing. */
const OF_A_GATEWAY = [502, 504]

/** Refusals of which at least one must have one of the codes. */
interface Occasion {
  codes: string[]
  refusals: Refusal[]
}

const occasionsOf = perRun((): Occasion[] => [])

/** Notes what a check's passing trials were refused with, so that their verdicts need not depend on the wording. */
export function notingRefusals(check: Check): Check {
  const codes = CODES_OF_CHECKS[check.id]
  if (!codes) return check
  const noting =
    (run: Run, trial: Trial): Trial =>
    async () => {
      const earlier = run.client.refusals.length
      const note = await trial()
      // A limit may have come between, even where the check caused no refusal itself.
      const replies = run.client.refusals.slice(earlier).filter(({ status }) => status !== 429)
      const refusals = replies.flatMap(refusalsIn)
      if (refusals.length > 0) occasionsOf(run).push({ codes, refusals })
      return note
    }
  return {
    ...check,
    trials: (run) => {
      const trials = check.trials(run)
      if (typeof trials === 'function') return noting(run, trials)
      return Promise.resolve(trials).then((all) => all.map(([name, trial]) => [name, noting(run, trial)]))
    },
  }
}

/** Every refusal of the run. Where no other check has caused any, a few are caused here. */
const everyRefusal = perRun(async (run): Promise<Refusal[]> => {
  const causes: [string, () => Promise<Reply>][] = [
    ['unknown_tool', () => run.send({ body: toolCall('no_such_tool', {}) })],
    ['method_not_found', () => run.send({ body: request('no/such/method') })],
    ['malformed_json', () => run.send({ text: '{' })],
  ]
  const intruder = run.contract.auth.anonymous ? unknownKey(run) : undefined
  if (takesKeys(run.target)) causes.push(['unauthorized', () => run.send({ key: intruder, session: {} })])
  for (const [code, cause] of causes) {
    const reply = occasionsOf(run).some(({ codes }) => codes.includes(code)) ? undefined : await orSkip(cause)
    const refusals = reply && !(reply instanceof Skip) ? refusalsIn(reply) : []
    if (refusals.length > 0) occasionsOf(run).push({ codes: [code], refusals })
  }
  const refusals = run.client.refusals.filter(({ status }) => !OF_A_GATEWAY.includes(status)).flatMap(refusalsIn)
  if (refusals.length === 0) throw new Skip('The run met no refusal.', 'circumstance')
  return refusals
})

async function allOccasions(run: Run): Promise<Occasion[]> {
  const byStatus = (await everyRefusal(run)).flatMap((refusal) => {
    const codes = CODES_OF_STATUSES[refusal.reply.status]
    return codes ? [{ codes, refusals: [refusal] }] : []
  })
  return [...occasionsOf(run), ...byStatus]
}

function failure(run: Run, { reply }: Refusal, expected: string, code?: string): Failure {
  const section = code && Object.hasOwn(run.contract.errors, code) ? 'errors' : 'sentences'
  const at = code ? [section, code] : ['errorCodes']
  return Object.assign(new Failure(expected, reply), { after: run.occasions.get(reply), at })
}

function toolOf(run: Run, { reply, id }: Refusal): Tool | undefined {
  const messages = listOf(run.client.sendOf(reply)?.body)
  const call = messages.find((message) => message.method === 'tools/call' && message.id === id)
  return run.tools.find(({ name }) => name === call?.params?.name)
}

export const errorCodesCheck = defineCheck(
  {
    id: 'tools.error-codes',
    rule: 'Every refusal of the run names the code of its cause, with retryAfter where waiting helps.',
    needs: 'errorCodes',
    isOneRequest: true,
  },
  async (run) => {
    const { contract } = run
    declared(contract.errorCodes, 'errorCodes')
    const refusals = await everyRefusal(run)
    for (const refusal of refusals) {
      const { code } = refusal
      if (code === undefined) throw failure(run, refusal, 'a code in error.data.code or _meta["lintel/error"].code')
      if (sentenceFor(contract, code) === undefined) throw failure(run, refusal, `a code of the contract, not ${code}`)
      const lacksWait = TEMPORARY.includes(code) && !Number.isInteger(detailIn(refusal.reply, refusal.id, 'retryAfter'))
      if (lacksWait) throw failure(run, refusal, `retryAfter in whole seconds beside the code ${code}`, code)
      const tool = toolOf(run, refusal)
      const isStray = Object.hasOwn(contract.errors, code) && tool?.declared?.errors?.includes(code) === false
      if (isStray) throw failure(run, refusal, `one of the errors of ${tool?.name}, not ${code}`, code)
    }
    for (const { codes, refusals } of await allOccasions(run)) {
      const promised = codes.filter((code) => sentenceFor(contract, code) !== undefined)
      if (promised.length === 0 || refusals.some(({ code = '' }) => promised.includes(code))) continue
      throw failure(run, refusals[0] as Refusal, `the code ${promised.join(' or ')}`, promised[0])
    }
    return `Read ${counted(refusals.length, 'refusal')}.`
  },
)

/** A call whose outcome is unknown has a sentence of its own, under the code of an outage. */
function sentenceOf(contract: Contract, { reply, id }: Refusal, code: string): string {
  const doubt = detailIn(reply, id, 'mayHaveHappened') === true ? contract.phrases?.outcomeUnknown : undefined
  return doubt ?? sentenceFor(contract, code) ?? ''
}

const says = (contract: Contract, refusal: Refusal, code: string): boolean =>
  saysForCode(contract, refusal.words, code, sentenceOf(contract, refusal, code))

export const sentencesCheck = defineCheck(
  {
    id: 'tools.sentences',
    rule: "Every refusal of the run whose code or cause the kit knows has the contract's sentence, word for word.",
    needs: 'sentences or errors',
    isOneRequest: true,
  },
  async (run) => {
    const { contract } = run
    const all = [...Object.keys(contract.sentences), ...Object.keys(contract.errors)]
    declared(all.length > 0, 'sentences')
    const coded = (await everyRefusal(run)).map((refusal) => ({ codes: listOf(refusal.code), refusals: [refusal] }))
    const heard = new Set<string>()
    for (const { codes, refusals } of contract.errorCodes ? coded : await allOccasions(run)) {
      const [first, ...others] = codes.filter((code) => all.includes(code))
      if (first === undefined) continue
      const said = [first, ...others].find((code) => refusals.some((refusal) => says(contract, refusal, code)))
      const refusal = refusals[0] as Refusal
      if (!said) throw failure(run, refusal, `for ${first}: "${sentenceOf(contract, refusal, first)}"`, first)
      heard.add(said)
    }
    if (heard.size === 0) throw new Skip('The run met no refusal that the contract has a sentence for.', 'circumstance')
    const unheard = all.filter((code) => !heard.has(code))
    return `Heard ${heard.size} of ${all.length}.${unheard.length > 0 ? ` Not heard: ${unheard.join(', ')}.` : ''}`
  },
)
