import type { ToolRule } from './definition.js'

/** What Lintel may add to an output, so that no upstream may give it. */
export const ADDED_OUTPUTS = ['_untrusted', '_untrustedNotice', '_leftOut']

/** What Lintel adds to the tool's input. */
export function addedInputsOf({ paid, replayMs }: ToolRule): string[] {
  if (paid) return ['maxCredits', 'idempotencyKey']
  return replayMs === undefined ? [] : ['idempotencyKey']
}
