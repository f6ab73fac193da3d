/** Of a request that has no version header. */
export const ASSUMED_REVISION = '2025-03-26'
export const NEWEST_LEGACY_REVISION = '2025-11-25'
/** Revisions that open with `initialize`, oldest first. */
export const LEGACY_REVISIONS = ['2024-11-05', ASSUMED_REVISION, '2025-06-18', NEWEST_LEGACY_REVISION] as const
/** The revision without a handshake, in which every request carries its own version. */
export const MODERN_REVISION = '2026-07-28'
export const REVISIONS = [...LEGACY_REVISIONS, MODERN_REVISION] as const

export type Revision = (typeof REVISIONS)[number]
