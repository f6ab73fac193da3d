import type { AllOperations } from '../../operations/operations.js'
import type { Fetch } from '../../server/agent.js'
import { withoutLimits } from '../../server/assemble.js'
import type { Instance } from '../../server/instance.js'

/** Where scenarios run. */
export interface Stage {
  url: string
  fetch: Fetch
  operations: AllOperations
  sentences: Record<string, string>
}

/** The service once more on the instance's database, without its rate limits and quotas, so that no step has to wait. */
export async function createStage({ runtime, operations }: Instance): Promise<Stage> {
  const { publicUrl } = runtime
  const fetchOwn = await withoutLimits(runtime.service, runtime)
  return {
    url: `${publicUrl}/mcp`,
    // A handler may give links to files that are kept elsewhere.
    fetch: (request) => (request.url.startsWith(`${publicUrl}/`) ? fetchOwn(request) : fetch(request)),
    operations,
    sentences: runtime.definition.sentences,
  }
}
