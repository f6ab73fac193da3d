/** Revisions that open with `initialize`, oldest first. */
export const LEGACY_REVISIONS = ['2025-03-26', '2025-06-18', '2025-11-25'] as const
/** The revision without a handshake, in which every request carries its own version. */
export const MODERN_REVISION = '2026-07-28'
export const REVISIONS = [...LEGACY_REVISIONS, MODERN_REVISION] as const

export type Revision = (typeof REVISIONS)[number]
