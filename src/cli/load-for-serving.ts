import { isStale } from '../compiler/spec-hash.js'
import type { Service } from '../runtime/service.js'
import type { ServeCommandOptions } from './options.js'
import { chooseService, loadService, staleOutput } from './project.js'

/** The service as generated, with an overlay's numbers if there is one. */
export async function loadForServing({
  service: wanted,
  overlay,
}: Pick<ServeCommandOptions, 'service' | 'overlay'>): Promise<Service> {
  const name = chooseService(wanted)
  const specFolder = `spec/${name}`
  const service = await loadService(name)
  if (isStale(specFolder, service.definition)) throw staleOutput(name)
  if (overlay === undefined) return service
  const { compileDefinition } = await import('../compiler/compile.js')
  return { ...service, definition: compileDefinition(specFolder, { overlay }) }
}
