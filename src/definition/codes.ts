/** The built-in codes. Their sentences and numbers are in spec/sentences.yaml, which a test holds to this list. */
export const BUILT_IN_CODES = [
  'forbidden_origin',
  'forbidden_host',
  'route_not_found',
  'method_not_allowed',
  'not_acceptable',
  'unsupported_media_type',
  'body_too_large',
  'body_timeout',
  'unauthorized',
  'malformed_json',
  'too_deep',
  'invalid_message',
  'batch_too_large',
  'batch_not_allowed',
  'batch_over_limit',
  'unsupported_version',
  'missing_meta',
  'header_mismatch',
  'method_not_found',
  'invalid_params',
  'unknown_tool',
  'insufficient_scope',
  'rate_limited',
  'quota_exceeded',
  'unavailable',
  'overloaded',
  'invalid_arguments',
  'not_found',
  'over_max_credits',
  'daily_limit',
  'low_balance',
  'trial_ended',
  'idempotency_conflict',
  'still_running',
  'upstream_limited',
  'upstream_unavailable',
  'file_too_large',
  'storage_full',
  'invalid_link',
  'internal',
] as const

export type BuiltInCode = (typeof BUILT_IN_CODES)[number]

/** Built in only where the spec has upstreams. */
export const UPSTREAM_CODES = [
  'upstream_refused',
  'upstream_misconfigured',
  'upstream_too_large',
  'upstream_unreadable',
  'missing_identity',
] as const

/** Not built into every spec, so that one may have its own errors of these names. */
export const LIMIT_CODES = ['not_in_plan', 'too_many_running', 'spending_limit'] as const
