import { withNestedIds, withUpstream } from './behind.js'
import { withCallers } from './callers.js'
import { KIND_FAULTS } from './kind-faults.js'
import { calls, exchanges, exhaust, freshKeys, limited, quota, warped } from './limited.js'
import { limit, notesContract, SEEDED_NOTE, withDrafts } from './notes-contract.js'
import { withPromises } from './promises.js'
import { PRICE_FAULTS } from './shop-faults.js'

const broken = (check, ...faults) => faults.map((fault) => ({ check, name: fault, fault }))
const warned = (check, fault) => ({ check, name: fault, fault, status: 'warning' })
const onDrafts = (...entries) => entries.map((entry) => ({ ...entry, contract: withDrafts() }))
const describing = (fields) => ({
  tools: { ...notesContract().tools, translate: { ...notesContract().tools.translate, ...fields } },
})
const passingOn = (...entries) => entries.map((entry) => ({ ...entry, contract: withUpstream() }))
const promising = (...entries) => entries.map((entry) => ({ ...entry, contract: withPromises() }))

const largeQuota = { ...quota, per: 'key', max: 40 }
const linked = { ...calls, max: { free: 6, pro: 9 }, upgradeUrl: 'https://example.com/plans' }
/** Adds a window that the server keeps, and that holds less than the quota. */
function paced(entry) {
  const pace = limit({ max: 20, window: '500ms' })
  const contract = { ...entry.contract, limits: { ...entry.contract.limits, pace } }
  return { ...entry, contract, enforced: { pace, ...entry.enforced } }
}
const loaded = (entry, ...args) => ({
  ...entry,
  command: 'load',
  args: ['--duration', '1s', '--connections', '2', ...args],
})

/** One way to be wrong each, and the check that must say so. */
export const FAULTS = [
  ...broken('door.malformed', 'crashes-on-bad-json'),
  ...broken('door.origin', 'origin-by-prefix'),
  {
    ...warned('door.origin', 'origin-by-prefix'),
    name: 'an origin that no contract speaks of',
    contract: { http: {} },
  },
  ...broken('door.post-only', 'get-is-404'),
  warned('door.get', 'get-is-404'),
  ...broken('door.accept', 'accepts-json-alone'),
  ...broken('door.charset', 'exact-content-type'),
  ...broken('door.body-size', 'cap-one-short', 'caps-declared-size-only', 'caps-characters'),
  ...broken('door.depth', 'any-depth'),
  ...broken('door.health', 'no-health'),
  ...broken('door.outage', 'outage-is-401'),

  ...[
    ...broken('auth.key-header', 'ignores-key-header'),
    ...broken('auth.anonymous-open', 'anonymous-cannot-call'),
    ...broken('auth.anonymous-closed', 'anonymous-gets-403'),
    ...broken('auth.anonymous-bad-key', 'bad-key-is-anonymous'),
    ...broken('isolation.anonymous', 'anonymous-is-a-customer'),
    ...broken('limits.anonymous', 'anonymous-on-a-paid-plan', 'trusts-forwarded-for'),
  ].map((entry) => ({ ...entry, contract: withCallers() })),
  { ...broken('limits.anonymous', 'anonymous-shares-address')[0], contract: withCallers({ per: 'ip', max: 14 }) },
  {
    check: 'auth.revocation',
    name: 'later than auth.recheck',
    fault: 'caches-keys-forever',
    contract: { auth: { recheck: '100ms' } },
    target: ({ hooks }) => ({ hooks: { revoke: { ...hooks.revoke, within: undefined } } }),
  },

  ...broken('protocol.connect', 'redirects'),
  ...broken('protocol.handshake', 'ignores-asked-version'),
  warned('protocol.identity', 'other-name'),
  ...broken('protocol.responses', 'drops-id-zero'),
  ...broken('protocol.notifications', 'answers-notifications'),
  ...broken('protocol.unknown-method', 'serves-unknown-method'),
  ...broken('protocol.unknown-version', 'takes-any-version'),
  ...broken('protocol.mirrored-headers', 'ignores-mirrored-headers'),
  warned('protocol.capabilities', 'claims-prompts'),
  ...broken('protocol.sessions', 'keeps-ended-sessions'),
  ...broken('protocol.sdk-client', 'odd-capabilities'),

  ...broken('auth.no-key', 'open-without-key', 'ends-sessions-without-key'),
  ...broken('auth.unknown-key', 'compares-key-prefix'),
  ...broken('auth.challenge', 'no-challenge'),
  ...broken('auth.dead-keys', 'tells-revoked-apart'),
  ...broken('auth.live-keys', 'instance-lacks-a-key'),
  warned('auth.scheme-case', 'exact-scheme'),
  ...broken('auth.oauth-metadata', 'no-pkce'),
  ...broken('auth.revocation', 'caches-keys-forever'),

  ...broken('tools.same-schemas', 'lists-another-field', 'lists-another-bound'),
  ...broken('tools.bounds', 'takes-less'),
  warned('tools.removal', 'deletes-nothing'),
  warned('tools.listed', 'lists-an-extra-tool'),
  { ...warned('tools.listed'), name: 'another description', contract: describing({ description: 'Costs 2.' }) },
  { ...broken('tools.listed', 'claims-idempotence')[0], contract: describing({ idempotent: false }) },
  { ...broken('tools.plain-refusals', 'leaks-stack-to-get')[0], args: ['--only', 'door.get,tools.plain-refusals'] },
  {
    ...broken('tools.sentences', 'rewords')[0],
    name: 'without codes',
    contract: { ...withPromises(), errorCodes: false },
  },
  {
    check: 'tools.error-codes',
    name: 'a limit that does not say how long to wait',
    contract: { ...withPromises(), limits: { budget: limit({ max: 6, window: '500ms' }) } },
    args: ['--only', 'limits.not-too-loose,tools.error-codes'],
  },
  ...promising(
    ...broken('protocol.instructions', 'gives-no-instructions'),
    ...broken('protocol.oldest-revision', 'drops-oldest-revision'),
    ...broken('protocol.declared-refusals', 'takes-plain-text'),
    ...broken('tools.sentences', 'rewords'),
    ...broken('tools.same-schemas', 'lists-no-output'),
    ...broken('tools.examples', 'text-is-empty', 'text-is-prose'),
    ...broken('scenarios.revisions', 'lies-when-modern'),
    ...broken('tools.error-codes', 'forgets-a-code', 'invents-a-code', 'swaps-codes'),
    ...broken('tools.invalid-input', 'refuses-long-text-otherwise'),
    ...broken('tools.untrusted', 'fences-nothing', 'lists-no-pointers', 'repeats-unfenced'),
    { ...broken('tools.untrusted', 'fences-unescaped')[0], args: ['--only', 'scenarios,tools.untrusted'] },
    ...broken(
      'scenarios.passes',
      'reads-other-text',
      'lists-nothing',
      'reads-foreign',
      'forgets-pins',
      'text-disagrees',
    ),
  ),

  ...broken('scopes.refused', 'ignores-scope', 'wrong-scope-style'),
  {
    ...broken('scopes.refused', 'wrong-scope-style')[0],
    name: 'no JSON-RPC error',
    contract: { missingScope: 'rpc-error' },
  },
  ...broken('scopes.borrowed-session', 'trusts-sessions'),
  ...broken('scopes.in-batch', 'ignores-scope-in-batch'),
  warned('scopes.challenge', 'bare-403'),
  ...broken('scopes.granted', 'refuses-held-scope'),

  ...PRICE_FAULTS,

  ...Object.values(KIND_FAULTS).flat(),
  limited('limits.not-too-tight', 'one too few', {}, { max: 5 }),
  limited('limits.not-too-tight', "another plan's number", { max: { free: 6, pro: 9 } }, { max: 6 }),
  limited('limits.not-too-tight', 'a fresh quota one short', quota, { max: 8, target: freshKeys }),
  {
    ...limited('limits.not-too-tight', 'a quota that may be used', quota, { max: 8, target: exhaust }),
    status: 'warning',
  },
  {
    ...limited(
      'limits.not-too-tight',
      'a fresh quota that ordinary checks use up',
      { ...quota, max: 300 },
      { max: 3, target: freshKeys },
    ),
    args: ['--only', 'tools.examples,limits.not-too-tight'],
  },
  limited('limits.not-too-loose', 'past twice a fixed window', { algorithm: undefined }, { max: 13 }),
  {
    ...limited('limits.not-too-loose', 'always twice the number', { algorithm: undefined, window: '3s' }, { max: 12 }),
    status: 'warning',
  },
  limited('limits.not-too-loose', "the larger plan's number", { max: { free: 6, pro: 9 } }, { max: 9 }),
  paced(
    limited('limits.not-too-loose', 'a quota one too large, behind a window', largeQuota, { max: 41, target: exhaust }),
  ),
  limited('limits.refill', 'half as fast', { algorithm: 'bucket', max: 12 }, { window: '4s' }),
  limited('limits.refill', 'four times as fast', { algorithm: 'bucket', max: 12, window: '4s' }, { window: '1s' }),
  limited('limits.retry-after', 'none', {}, { fault: 'no-retry-after' }),
  limited('limits.retry-after', 'in milliseconds', {}, { fault: 'retry-after-in-ms' }),
  limited('limits.recovery', 'too short a Retry-After', {}, { fault: 'short-retry-after' }),
  limited('limits.recovery', 'a longer window', calls, { window: '20s' }),
  limited('limits.independent', 'users share a budget', { per: 'user', max: 20 }, { per: 'account' }),
  limited('limits.independent', 'accounts share a budget', { per: 'account', max: 20 }, { per: 'ip' }),
  limited('limits.independent', 'keys in use are shut out', exchanges, { fault: 'locks-out-address' }),
  limited('limits.shared-by-urls', 'each instance counts alone', { max: 30 }, { fault: 'limits-per-instance' }),
  limited('limits.coverage', 'a batch gets past', calls, { fault: 'batches-pass-call-limits' }),
  limited('limits.coverage', 'the newest revision is free', {}, { fault: 'counts-no-modern-messages' }),
  limited('limits.coverage', 'the last of many tools is free', { ...calls, max: 20 }, { except: ['dismiss_notice'] }),
  limited('limits.coverage', 'a notification alone is free', {}, { fault: 'counts-no-lone-notifications' }),
  limited(
    'limits.in-batch',
    'a batch is one call',
    { ...calls, algorithm: undefined },
    { fault: 'counts-one-call-a-batch' },
  ),
  limited('limits.unlimited', 'a plan that is left out is limited', { max: { free: 6 } }, { max: 6 }),
  limited(
    'limits.unlimited',
    "an unlimited plan has another's quota",
    { ...quota, max: { free: 9, pro: 'unlimited' } },
    { max: 9, target: exhaust },
  ),
  limited('limits.exempt', 'an exempt tool is counted', { ...calls, except: ['get_credits'] }, { except: [] }),
  warped('limits.refusal-words', 'no link', linked, { upgradeUrl: undefined }),
  warped('limits.refusal-words', 'another link', linked, { upgradeUrl: 'https://example.com/' }),
  ...['links-only-in-data', 'links-the-top-plan', 'names-another-max', 'names-another-plan'].map((fault) =>
    warped('limits.refusal-words', fault, linked, { fault }),
  ),
  warped('limits.refusal-words', 'the code of a rate', quota, { fault: 'calls-a-quota-a-rate', target: exhaust }),
  warped(
    'limits.refusal-words',
    'no word of a burst',
    { algorithm: 'bucket', burst: 9 },
    { fault: 'keeps-quiet-on-bursts' },
  ),
  ...['unquoted-policies', 'windows-in-ms', 'headers-on-401'].map((fault) =>
    warped('limits.headers', fault, {}, { fault }),
  ),
  warped('limits.headers', "another plan's quota", { max: { free: 6, pro: 9 } }, { max: 9 }),
  warped('limits.headers', 'none at all', {}, { max: {} }),
  {
    ...warped('limits.headers', 'none on a 429', {}, { fault: 'bare-429' }),
    args: ['--only', 'limits.not-too-tight,limits.headers'],
  },
  ...['counts-down-late', 'counts-down-fast', 'resets-at-once'].map((fault) =>
    warped('limits.countdown', fault, { max: 20 }, { fault }),
  ),
  ...['counts-foreign-ids-twice', 'no-t-for-foreign-ids', 'another-t-for-foreign-ids'].map((fault) =>
    warped('isolation.rate-headers', fault, { ...calls, max: 200 }, { fault }),
  ),

  ...broken('batch.answers', 'loses-an-answer'),
  ...broken('batch.size', 'batch-one-longer'),
  limited(
    'batch.counting',
    'notifications alone are free',
    { max: 12, refusal: undefined },
    { fault: 'counts-no-lone-notifications', refusal: 'http' },
  ),
  limited('batch.counting', 'a batch counts once', { max: 12 }, { fault: 'counts-a-batch-once' }),
  limited(
    'batch.counting',
    'notifications are free',
    { max: 12, algorithm: undefined },
    { fault: 'counts-no-notifications' },
  ),

  { ...limited('batch.counting', 'a batch gets round a limit on requests', { counts: 'requests' }), status: 'warning' },

  ...broken('tools.listed', 'hides-a-tool'),
  ...broken('tools.schemas', 'broken-schema'),
  ...broken('tools.unknown-tool', 'serves-unknown-tool'),
  ...broken('tools.examples', 'output-off-schema'),
  ...broken('tools.valid-input', 'crashes-on-nul', 'crashes-at-minimum'),
  ...broken('tools.invalid-input', 'ignores-max-length'),
  ...broken('tools.plain-refusals', 'leaks-stack'),

  ...broken('credits.charge', 'charges-the-cap', 'charges-nothing'),
  ...broken('credits.max-credits', 'ignores-max-credits'),
  ...broken('credits.daily-limit', 'ignores-daily-limit'),
  ...broken('credits.daily-total', 'forgets-the-days-calls'),
  ...broken('credits.low-balance', 'ignores-balance'),
  ...broken('credits.trial-ended', 'ignores-trial'),
  ...broken('credits.invalid-call', 'charges-invalid-calls'),
  ...broken('credits.free-tools', 'charges-for-reading'),
  ...broken('credits.parallel', 'loses-charges'),
  ...broken('credits.replay', 'never-replays'),
  ...broken('credits.overspend', 'overspends'),

  ...broken(
    'isolation.foreign-id',
    'reads-foreign',
    'deletes-foreign',
    'tells-foreign-apart',
    'writes-before-checking',
  ),
  ...broken('isolation.foreign-id', 'uses-foreign-nested-id', 'charges-before-checking-ids', 'pins-before-checking'),
  {
    ...broken('isolation.foreign-id', 'uses-foreign-nested-id')[0],
    name: "a paid tool's optional id, of which the stranger has none",
    contract: { resources: { note: {}, notice: {} } },
    target: { ids: { note: { own: SEEDED_NOTE } } },
  },
  ...broken('isolation.foreign-id', 'checks-first-item', 'checks-last-item'),
  ...broken('isolation.idempotency-key', 'replays-across-accounts', 'replays-by-user-name'),
  ...broken('isolation.markers', 'lists-all-notes', 'lists-all-notices', 'searches-all', 'lists-all-archives'),
  warned('isolation.session', 'trusts-sessions'),
  ...broken('isolation.concurrent', 'mixes-up-equal-ids'),
  { ...broken('isolation.foreign-id', 'ors-policies')[0], name: "a user's policy on a resource of the account" },
  warned('isolation.user-replay', 'replays-across-users'),
  ...onDrafts(
    ...broken('isolation.foreign-id', 'ors-policies', 'goes-by-user-name', 'empties-before-checking'),
    ...broken('isolation.user-id', 'ors-policies', 'reads-colleagues-draft', 'deletes-colleagues-draft'),
    ...broken('isolation.user-id', 'tells-colleague-apart'),
    ...broken('isolation.user-markers', 'ors-policies', 'lists-colleagues-drafts', 'searches-colleagues-drafts'),
    { ...broken('isolation.user-replay', 'replays-across-users')[0], name: "a replay of one user's resource" },
    ...broken('isolation.undeclared-id', 'attaches-to-any-note', 'attaches-unseen'),
    ...broken('isolation.undeclared-id', 'refers-to-any-draft', 'refers-to-colleagues-draft'),
    ...broken('isolation.unique-names', 'titles-are-global', 'drops-taken-title', 'crashes-on-taken-slug'),
    warned('isolation.unique-names', 'slugs-are-global'),
    ...broken('isolation.leftovers', 'keeps-temp-table'),
    warned('isolation.leftovers', 'keeps-words'),
    ...broken('isolation.settings', 'sets-fixed-zone', 'sets-zone', 'sets-locale'),
    warned('isolation.settings', 'sets-zone-of-days'),
  ),

  {
    ...broken('isolation.foreign-id', 'trusts-a-matching-parent')[0],
    contract: withNestedIds(),
    args: ['--only', 'isolation.foreign-id:get_draft'],
  },
  ...broken('credits.price', 'ignores-max-credits', 'charges-nothing').map((entry) => ({
    ...entry,
    contract: describing({ paid: { price: 2 } }),
  })),
  ...passingOn(
    ...broken('tools.pages', 'skips-between-pages', 'repeats-between-pages', 'overfills-pages'),
    ...broken('tools.pages', 'cursors-of-one-instance', 'takes-any-cursor'),
    ...broken('scopes.tool-list', 'lists-forbidden-tools', 'hides-allowed-tools', 'lets-lists-be-shared'),
    ...broken('tools.replay', 'forgets-free-replays', 'replays-other-arguments', 'keeps-free-replays-late'),
    ...broken('isolation.free-replay', 'shares-free-replays'),
    ...broken(
      'isolation.odd-id',
      'passes-slashes',
      'decodes-twice',
      'passes-queries',
      'passes-fragments',
      'passes-dots',
    ),
    ...broken('tools.upstream', 'has-a-wrong-address', 'gives-upstream_misconfigured'),
    ...broken('tools.examples', 'gives-upstream_unreadable'),
    ...broken('tools.valid-input', 'gives-upstream_unavailable'),
  ),
  {
    check: 'tools.untrusted',
    name: 'a text that is not fenced as a whole',
    contract: describing({ untrustedText: true }),
  },

  loaded(limited('load.within-limits', 'far too many', {}, { max: 60 })),
  loaded(limited('load.retry-after', 'none under load', {}, { fault: 'no-retry-after' })),
  loaded(broken('load.no-errors', 'fails-under-load')[0]),
  loaded(broken('load.latency', 'slow')[0], '--max-p99', '30ms'),
]
