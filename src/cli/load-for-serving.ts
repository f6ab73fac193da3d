import { isStale } from '../compiler/spec-hash.js'
import type { Service } from '../runtime/service.js'
import { generateAside, generatedHashOf, isSpecAlone } from './keep-generated.js'
import type { ServeCommandOptions } from './options.js'
import { chooseService, loadService, staleOutput } from './project.js'

/** The service as generated, with an overlay's numbers if there is one. */
export async function loadForServing({
  service: wanted,
  overlay,
}: Pick<ServeCommandOptions, 'service' | 'overlay'>): Promise<Service> {
  const name = chooseService(wanted)
  const service = await loadFresh(name)
  if (overlay === undefined) return service
  const { compileDefinition } = await import('../compiler/compile.js')
  return { ...service, definition: compileDefinition(`spec/${name}`, { overlay }) }
}

async function loadFresh(name: string): Promise<Service> {
  const specFolder = `spec/${name}`
  if (isSpecAlone(name)) {
    const specHash = generatedHashOf(name)
    if (specHash === undefined || isStale(specFolder, { specHash })) await generateAside(name)
    return loadService(name)
  }
  const service = await loadService(name)
  if (isStale(specFolder, service.definition)) throw staleOutput(name)
  return service
}
