import { leavesOf, listOf, parseJson } from '../json.js'
import { patternFor } from '../secrets.js'
import type { Reply } from '../wire/http.js'
import { answerIn, outputOf } from '../wire/messages.js'
import { InvalidField, rateLimitFieldsOf } from '../wire/rate-limit-fields.js'

/** A value flattened to texts by path, less what may change between two reads of unchanged data. */
export type Likeness = Map<string, string>

const FLEETING = [
  /https?:\/\/[^\s"'<>]+/g,
  /\?[\w.-]+=[^\s"'<>]+/g,
  /\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*(Z|[+-]\d\d:?\d\d)?/g,
  /\b[12]\d{9}(\d{3})?\b/g,
]

/** A shorter one, such as a counter, would also blur numbers that matter. */
const SHORTEST_REQUEST_ID = 8

export function likenessOf(value: unknown, masked: (string | number)[] = []): Likeness {
  const patterns = [...masked.map((text) => patternFor(String(text))), ...FLEETING]
  const blur = (text: string): string => patterns.reduce((blurred, pattern) => blurred.replace(pattern, '…'), text)
  const textOf = (leaf: unknown): string => (typeof leaf === 'string' ? leaf : String(JSON.stringify(leaf)))
  return new Map(leavesOf(value).map(([path, leaf]) => [blur(path.join('/')), blur(textOf(leaf))]))
}

export function likenessOfOutput(reply: Reply): Likeness {
  return likenessOf(outputOf(reply))
}

/** What is left of each changes with every request, so isolation.rate-headers compares that. */
function limitsNamedBy(reply: Reply): Record<string, string> {
  const fields = rateLimitFieldsOf(reply)
  if (fields instanceof InvalidField) return {}
  return {
    'the RateLimit header': fields.states.map(({ name }) => name).join(', '),
    'the RateLimit-Policy header': fields.policies.map((policy) => Object.values(policy).join(' ').trim()).join(', '),
  }
}

/** All that a caller can learn from a reply, but for the request's own id. */
export function likenessOfReply(reply: Reply, masked: (string | number)[] = []): Likeness {
  const answer = answerIn(reply)
  const body = answer ? { ...answer, id: null } : (parseJson(reply.text) ?? reply.text)
  // The server's id for the request may stand in the body too.
  const ids = listOf(reply.headers['x-request-id']).filter((id) => id.length >= SHORTEST_REQUEST_ID)
  return likenessOf(
    { status: reply.status, challenge: reply.headers['www-authenticate'], ...limitsNamedBy(reply), body },
    [...masked, ...ids],
  )
}

/**
 * Where `suspect` differs from `sample`. A second sample of the same thing shows which words change
 * by themselves, such as request ids, and those do not count.
 */
export function differenceOf(suspect: Likeness, sample: Likeness, second = sample): string | undefined {
  for (const path of new Set([...sample.keys(), ...suspect.keys()])) {
    const [found, usual, again] = [suspect, sample, second].map((likeness) => likeness.get(path))
    if (found === usual || found === again || (usual !== again && agreesInSteadyWords(found, usual, again))) continue
    return `${path} is ${JSON.stringify(found) ?? 'absent'}, against ${JSON.stringify(usual) ?? 'absent'}`
  }
  return undefined
}

function agreesInSteadyWords(...texts: (string | undefined)[]): boolean {
  const [found = [], usual = [], again = []] = texts.map((text) => text?.split(/[^\w+/=.-]+/))
  if (usual.length !== again.length) return true
  return found.length === usual.length && usual.every((word, at) => word !== again[at] || word === found[at])
}

/** Asks each question once, and more often only to tell a real difference from noise. */
export async function compareAnswers(
  askSuspect: () => Promise<Reply>,
  askSample: () => Promise<Reply>,
  masked: (string | number)[],
  firstSample?: Reply,
): Promise<{ reply: Reply; difference?: string }> {
  const sample = likenessOfReply(firstSample ?? (await askSample()), masked)
  const reply = await askSuspect()
  const suspect = likenessOfReply(reply, masked)
  if (!differenceOf(suspect, sample)) return { reply }
  const second = likenessOfReply(await askSample(), masked)
  const difference = differenceOf(suspect, sample, second)
  const steady = difference && differenceOf(likenessOfReply(await askSuspect(), masked), sample, second)
  // A call that worked once may have used up what it worked on.
  const worked = ['body/result/isError', 'body/error/code'].some((path) => suspect.get(path) !== sample.get(path))
  return { reply, difference: steady || worked ? difference : undefined }
}
