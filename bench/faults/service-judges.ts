import { accountOf, type Terms } from '../lib/seed.js'
import { type Evidence, groupBy, type Judge, type Observation, REFUSALS } from './evidence.js'

/** How long a client may wait to hear of an outage, beyond the time that its handler was asked to take. */
export const ANSWER_WITHIN_MS = 3000
/** How long after the database's return a request may still be turned away. */
export const RECOVER_WITHIN_MS = 3000

const ORDINARY = ['ok', ...REFUSALS, 'still_running', 'hung-up']

export function describe({ tool, instance, sentAt, endedAt, status, outcome }: Observation): string {
  const times = `sent at ${Math.round(sentAt)} ms, took ${Math.round(endedAt - sentAt)} ms`
  return `${tool} on instance ${instance} (${times}) got ${status ?? 'nothing'}, ${outcome}`
}

/** A request is admitted between its sending and its answer, so only those wholly inside a span surely count in it. */
function limitsHold({ observations, limits, terms, outages }: Evidence): string[] {
  const admitted = observations.filter(({ status }) => status === 200)
  const forgettings = outages.filter((outage) => outage.forgetsWindows).map(({ downAt }) => downAt)
  return limits.flatMap(({ name, per, max, windowMs }) =>
    [...groupBy(admitted, ({ key }) => (per === 'key' ? key : accountOf(key)))].flatMap(([subject, requests]) => {
      const { plan } = terms[per === 'key' ? accountOf(subject) : subject] as Terms
      const counts = requests.map(({ sentAt: start }) => {
        const end = Math.min(start + windowMs, ...forgettings.filter((at) => at > start))
        return requests.filter(({ sentAt, endedAt }) => sentAt >= start && endedAt < end).length
      })
      const most = Math.max(...counts)
      return most > max[plan] ? [`${name} admitted ${most} of ${max[plan]} in one window for ${per} ${subject}`] : []
    }),
  )
}

function outagesAreAnswered({ observations, outages }: Evidence): string[] {
  const unguided = observations.filter(
    ({ status, retryAfter }) => status === 503 && !/^[1-9]\d*$/.test(retryAfter ?? ''),
  )
  const staying = observations.filter(({ outcome }) => outcome !== 'hung-up')
  const mishandled = outages.flatMap(({ downAt, restoringAt }) =>
    staying.filter(({ sentAt, endedAt, workMs, status }) => {
      const waitedMs = Math.min(endedAt, restoringAt) - Math.max(sentAt, downAt)
      const isWhollyInside = sentAt > downAt && endedAt < restoringAt
      return waitedMs > ANSWER_WITHIN_MS + workMs || (isWhollyInside && status !== 503)
    }),
  )
  return [...unguided.map((seen) => `${describe(seen)}, without Retry-After`), ...mishandled.map(describe)]
}

function recovers({ observations, outages, unrecovered }: Evidence): string[] {
  const unexplained = observations.filter(
    ({ status, sentAt, endedAt }) =>
      status === 503 && !outages.some(({ from, until }) => endedAt >= from && sentAt <= until + RECOVER_WITHIN_MS),
  )
  return [
    ...unrecovered.map((instance) => `instance ${instance} does not complete a paid call`),
    ...unexplained.map((seen) => `${describe(seen)}, with the database up`),
  ]
}

function nothingElseFails({ observations, departures }: Evidence): string[] {
  const lostItsInstance = ({ instance, sentAt, endedAt, status }: Observation): boolean =>
    status === null &&
    departures.some((left) => left.instance === instance && endedAt >= left.at && sentAt <= left.goneAt)
  return observations
    .filter((seen) => !ORDINARY.includes(seen.outcome) && seen.status !== 503 && !lostItsInstance(seen))
    .map(describe)
}

function drains({ observations, departures }: Evidence): string[] {
  const unclean = departures.filter(({ signal, exitCode }) => signal === 'SIGTERM' && exitCode !== 0)
  return [
    ...unclean.map(({ instance, exitCode }) => `instance ${instance} ended with status ${exitCode}`),
    ...observations.filter(({ mustDrain, outcome }) => mustDrain && outcome !== 'ok').map(describe),
  ]
}

export const SERVICE_JUDGES: Record<string, Judge> = {
  'no limit exceeded while the database is up': limitsHold,
  'an outage is a prompt 503 with Retry-After': outagesAreAnswered,
  'instances recover without a restart': recovers,
  'nothing fails in another way': nothingElseFails,
  'SIGTERM drains calls in flight': drains,
  'no transaction is left open': ({ books }) =>
    books.openTransactions > 0 ? [`${books.openTransactions} sessions are idle in a transaction`] : [],
}
