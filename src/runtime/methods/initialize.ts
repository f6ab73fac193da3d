import type { Definition } from '../../definition/definition.js'
import { NEWEST_LEGACY_REVISION } from '../../definition/revisions.js'
import { legacyRevision } from '../protocol/eras.js'
import type { Method } from '../protocol/method.js'

export function initialize({ name, version, instructions }: Definition): Method {
  return {
    era: 'legacy',
    errandOf: null,
    answer: (params) => ({
      protocolVersion: legacyRevision(params.protocolVersion) ?? NEWEST_LEGACY_REVISION,
      serverInfo: { name, version },
      capabilities: { tools: {} },
      instructions: instructions ?? undefined,
    }),
  }
}
