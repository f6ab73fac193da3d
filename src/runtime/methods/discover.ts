import type { Definition } from '../../definition/definition.js'
import { MODERN_REVISION } from '../../definition/revisions.js'
import type { Method } from '../protocol/method.js'
import { CACHE_HINTS } from './lists.js'

export function discover({ instructions }: Definition): Method {
  return {
    era: 'modern',
    errandOf: null,
    answer: () => ({
      supportedVersions: [MODERN_REVISION],
      // This revision has a server declare each list that it answers, even an empty one.
      capabilities: { tools: {}, resources: {}, prompts: {} },
      instructions: instructions ?? undefined,
      ...CACHE_HINTS,
    }),
  }
}
