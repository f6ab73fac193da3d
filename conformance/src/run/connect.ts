import { agreedIn } from '../client/sessions.js'
import { SetupError } from '../config/document.js'
import { isBare, takesKeys } from '../config/target.js'
import { valueAt } from '../json.js'
import { demand, Failure } from '../verdict.js'
import { NoReply, type Reply } from '../wire/http.js'
import { LEGACY, MODERN, OLDEST, refusesKey, resultIn, succeeded, wordsOf } from '../wire/messages.js'
import { buildCatalog, pagesOfTools } from './catalog.js'
import type { Run } from './run.js'
import { keepToAdvertisedLimits, survey } from './survey.js'

const FIRST_ANSWER_TIMEOUT = 10_000
const USUAL_KEY_HEADER = 'X-API-Key'
const USUAL_PATH = '/mcp'

/** Agrees on a revision, reads the list of tools, and finds out what no contract says. */
export async function connect(run: Run): Promise<void> {
  const { client, target, contract } = run
  const opening = await open(run)
  if (client.revision !== MODERN) {
    const agreed = agreedIn(opening)
    demand(agreed, `a protocolVersion that has Streamable HTTP (${LEGACY.join(', ')})`, opening)
    client.revision = agreed
  }
  keepToAdvertisedLimits(run, opening)
  const hasTools = valueAt(resultIn(opening), ['capabilities', 'tools']) !== undefined
  const pages = await pagesOfTools(client, { key: target.key }).catch((error) => {
    // A server may offer only resources or prompts.
    const wasRefused = error instanceof Failure && (error.reply?.status ?? 0) < 500
    if (!wasRefused || hasTools || Object.keys(contract.tools).length > 0) throw error
    run.offersTools = false
    return []
  })
  run.listing = pages.flatMap(({ tools }) => tools)
  run.pageCount = pages.length
  const unknown = contract.undescribed.filter(({ tool }) => !run.listing.some(({ name }) => name === tool))
  if (unknown.length > 0) throw new SetupError(unknown.map(({ complaint }) => complaint).join('\n'))

  const guesses = contract.origin ? {} : await survey(run, opening)
  run.tools = buildCatalog(contract, run.listing, guesses)
  for (const { name, kind } of run.tools) client.pacer.kinds.set(name, kind)
  run.setting.assertFits?.(
    contract,
    run.tools.map(({ name }) => name),
  )
}

async function open(run: Run): Promise<Reply> {
  const offered = [OLDEST, ...LEGACY].filter((revision) => run.contract.protocols?.includes(revision) ?? true)
  const revision = offered.at(-1) ?? MODERN
  let opening = await openingIn(run, revision)
  const ofUrl = run.target.isFromUrl ? [followRedirect, tryUsualPath, followRedirect] : []
  const adjustments = run.target.isFromUrl || run.contract.auth.header ? [...ofUrl, tryUsualHeader] : []
  for (const adjust of adjustments) {
    opening = (await adjust(run, opening, () => openingIn(run, revision))) ?? opening
  }
  if (refusesKey(opening)) throw keyTrouble(run, opening)
  if (!succeeded(opening) && offered.length > 0 && opening.status < 500) {
    const modern = await openingIn(run, MODERN)
    if (succeeded(modern)) return modern
  }
  const doubt = [404, 405].includes(opening.status) ? '. Is this the URL of a Streamable HTTP endpoint?' : ''
  demand(succeeded(opening), `a JSON-RPC result for initialize or server/discover${doubt}`, opening)
  return opening
}

async function openingIn({ client, target }: Run, revision: string): Promise<Reply> {
  const send = { key: target.key, timeoutMs: Math.min(target.timeoutMs, FIRST_ANSWER_TIMEOUT) }
  client.revision = revision
  client.sessions.unshare(send)
  try {
    return (await client.sessions.shared(send)).opening as Reply
  } catch (error) {
    const unreachable = error instanceof NoReply && !/^(TIMEOUT|HPE_|ECONNRESET)/.test(error.code ?? 'TIMEOUT')
    throw unreachable ? new SetupError(`Cannot reach ${target.url}: ${error.message}.`) : error
  }
}

/** Mends what a person's URL commonly lacks, and gives the new opening if that helped. */
type Adjustment = (run: Run, opening: Reply, again: () => Promise<Reply>) => Promise<Reply | undefined>

function moveTo({ target }: Run, url: string): void {
  Object.assign(target, { url, urls: [url] })
}

/** As clients do for `/mcp` and `/mcp/`. The key never follows to another origin. */
const followRedirect: Adjustment = async (run, { status, headers }, again) => {
  const next = URL.parse(headers.location ?? '', run.target.url)
  if ((status !== 307 && status !== 308) || next?.origin !== new URL(run.target.url).origin) return undefined
  moveTo(run, next.href)
  return again()
}

const tryUsualPath: Adjustment = async (run, opening, again) => {
  const given = run.target.url
  const url = new URL(given)
  if (url.pathname !== '/' || succeeded(opening) || refusesKey(opening)) return undefined
  moveTo(run, Object.assign(url, { pathname: USUAL_PATH }).href)
  const reply = await again()
  if (reply.status !== 404) return reply
  moveTo(run, given)
  return undefined
}

const tryUsualHeader: Adjustment = async (run, opening, again) => {
  const { target } = run
  if (succeeded(opening) || opening.status === 404 || target.keyHeader || !takesKeys(target)) return undefined
  const header = run.contract.auth.header ?? USUAL_KEY_HEADER
  target.keyHeader = header
  const reply = await again()
  target.keyHeader = succeeded(reply) ? header : undefined
  if (!succeeded(reply)) return undefined
  run.notes.push(`The key works in ${header}, and not as a bearer token.`)
  return reply
}

function keyTrouble({ target }: Run, reply: Reply): SetupError {
  const answer = `${reply.status}: ${wordsOf(reply).slice(0, 300)}`
  const headerAdvice = `If it is not a bearer token, name its header with ${isBare(target) ? '--key-header' : 'auth.header'}.`
  if (takesKeys(target)) {
    const key = isBare(target) ? 'the key in MCP_KEY' : 'the primary key'
    return new SetupError(`${target.url} refused ${key} with ${answer}${target.keyHeader ? '' : `\n${headerAdvice}`}`)
  }
  const advice = isBare(target)
    ? 'Put a key or an access token in MCP_KEY, or set LINTEL_FIXTURES_TOKEN.'
    : 'Remove auth: none, and give keys.primary.'
  return new SetupError(`${target.url} needs a key. Without one it answers ${answer}\n${advice} ${headerAdvice}`)
}
