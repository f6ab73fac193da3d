import { type Check, withTraits } from '../run/check.js'
import { allowanceCheck } from './allowance.js'
import { authChecks } from './auth.js'
import { batchChecks } from './batch.js'
import { anonymousIsolationCheck, callerChecks } from './callers.js'
import { dailyDefaultCheck } from './caps/daily-default.js'
import { keysCheck } from './caps/keys.js'
import { runningChecks } from './caps/running.js'
import { spendingChecks } from './caps/spending.js'
import { chargeMetaCheck } from './charge-meta.js'
import { overspendCheck, raceChecks } from './credit-races.js'
import { creditChecks } from './credits.js'
import { dailyTotalCheck } from './daily-total.js'
import { doorChecks } from './door.js'
import { freeReplayCheck, freeReplayIsolationCheck } from './free-replays.js'
import { outageCheck, revocationCheck } from './hooked.js'
import { crossingChecks } from './isolation/crossings.js'
import { foreignIdChecks } from './isolation/foreign-id.js'
import { leftoversCheck } from './isolation/leftovers.js'
import { markerChecks } from './isolation/markers.js'
import { namesCheck } from './isolation/names.js'
import { rateHeadersCheck } from './isolation/rate-headers.js'
import { accountReplayCheck, userReplayCheck } from './isolation/replays.js'
import { settingsCheck } from './isolation/settings.js'
import { undeclaredIdCheck } from './isolation/undeclared-ids.js'
import { anonymousLimitCheck } from './limits/anonymous.js'
import { batchCountingCheck } from './limits/batch-counting.js'
import { boundaryCheck } from './limits/boundary.js'
import { callsInBatchCheck } from './limits/calls-in-batch.js'
import { limitChecks } from './limits/checks.js'
import { countdownCheck } from './limits/countdown.js'
import { headersCheck } from './limits/headers.js'
import { noAccessCheck } from './limits/no-access.js'
import { refillCheck } from './limits/refill.js'
import { refusalWordsCheck } from './limits/refusal-words.js'
import { unenforcedCheck, unlimitedCheck } from './limits/unlimited.js'
import { meteredCheck } from './metered.js'
import { oauthCheck } from './oauth.js'
import { priceCheck } from './prices.js'
import { declaredRefusalsCheck, instructionsCheck, oldestRevisionCheck } from './promises/declared.js'
import { boundsCheck, sameSchemasCheck } from './promises/schemas.js'
import { untrustedCheck } from './promises/untrusted.js'
import { errorCodesCheck, notingRefusals, sentencesCheck } from './promises/wording.js'
import { propertyChecks } from './properties.js'
import { connectCheck, protocolChecks } from './protocol.js'
import { plainRefusalsCheck } from './refusals.js'
import { removalCheck } from './removal.js'
import { requestIdCheck } from './request-id.js'
import { scenarioChecks } from './scenarios.js'
import { scopeChecks } from './scopes.js'
import { sdkClientCheck } from './sdk-client.js'
import { sessionsCheck } from './sessions.js'
import { pagesCheck, shownToolsCheck } from './tool-list.js'
import { toolChecks } from './tools.js'
import { oddIdCheck, upstreamCheck } from './upstreams.js'

const GUESSED_PRIVACY =
  'The kit has only guessed that this is private to its account. With a contract that says so, it is a failure.'

function ofResources(...checks: Check[]): Check[] {
  return withTraits({ doubt: ({ contract }) => (contract.origin ? undefined : GUESSED_PRIVACY) }, checks)
}

/** In the order of running: what needs scarce calls or credits most goes first, and what drains a budget last. */
export const runChecks: Check[] = [
  connectCheck,
  ...authChecks,
  ...callerChecks,
  oauthCheck,
  ...doorChecks,
  ...protocolChecks,
  instructionsCheck,
  oldestRevisionCheck,
  declaredRefusalsCheck,
  sessionsCheck,
  ...batchChecks,
  ...toolChecks,
  pagesCheck,
  sameSchemasCheck,
  // Straight after the examples, while the other account has done nothing but look.
  ...ofResources(settingsCheck, ...foreignIdChecks),
  rateHeadersCheck,
  accountReplayCheck,
  ...ofResources(...markerChecks),
  anonymousIsolationCheck,
  ...crossingChecks,
  ...scopeChecks,
  shownToolsCheck,
  ...creditChecks,
  priceCheck,
  meteredCheck,
  chargeMetaCheck,
  allowanceCheck,
  ...raceChecks,
  userReplayCheck,
  freeReplayCheck,
  freeReplayIsolationCheck,
  oddIdCheck,
  ...ofResources(undeclaredIdCheck, namesCheck, leftoversCheck),
  sdkClientCheck,
  ...scenarioChecks,
  removalCheck,
  boundsCheck,
  ...propertyChecks,
  untrustedCheck,
  // Before an outage or a burst, which may overwhelm it.
  upstreamCheck,
  dailyTotalCheck,
  overspendCheck,
  dailyDefaultCheck,
  ...runningChecks,
  ...spendingChecks,
  keysCheck,
  revocationCheck,
  outageCheck,
  noAccessCheck,
  callsInBatchCheck,
  unlimitedCheck,
  unenforcedCheck,
  refillCheck,
  boundaryCheck,
  anonymousLimitCheck,
  ...limitChecks,
  refusalWordsCheck,
  countdownCheck,
  batchCountingCheck,
  requestIdCheck,
  headersCheck,
  plainRefusalsCheck,
  errorCodesCheck,
  sentencesCheck,
].map(notingRefusals)

const AREAS = [
  'door',
  'protocol',
  'auth',
  'scopes',
  'limits',
  'batch',
  'tools',
  'scenarios',
  'credits',
  'isolation',
  'load',
]

export function areaOf(id: string): string {
  return id.split('.')[0] ?? id
}

/** The order of reading. */
export function byArea<T extends { id: string }>(items: T[]): T[] {
  return items.toSorted((a, b) => AREAS.indexOf(areaOf(a.id)) - AREAS.indexOf(areaOf(b.id)))
}
