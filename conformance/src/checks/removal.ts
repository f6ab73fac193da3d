import { defineChecks } from '../run/check.js'
import { advise, declared, Skip } from '../verdict.js'
import { succeeded } from '../wire/messages.js'

export const removalCheck = defineChecks(
  {
    id: 'tools.removal',
    rule: 'What has been removed can no longer be read. A warning, as a service may show what is in its bin.',
    needs: 'a resource with source, read and remove',
  },
  ({ contract }) => {
    declared(contract.origin, 'resources')
    const resources = Object.entries(contract.resources)
    return resources
      .filter(([, { source, madeBy, read, remove }]) => (source ?? madeBy) && read && remove)
      .map(([name]) => name)
  },
  async (run, resource) => {
    const { owner } = run
    const { read = '', remove = '' } = run.contract.resources[resource] ?? {}
    const [reader, remover] = [run.tool(read), run.tool(remove)]
    if (!Object.values(reader.ids).includes(resource)) {
      throw new Skip(`No tool reads one ${resource} by its id.`, 'contract')
    }
    for (const tool of [reader, remover]) run.permissions.assertMayCall(tool)
    const id = await owner.resources.idFor(remover, resource)
    // Before it goes, as the kit then forgets its parents.
    const reading = await owner.resources.inputFor(reader, { given: owner.resources.aim(reader, resource, id) })
    const removal = await owner.resources.inputFor(remover, { given: owner.resources.aim(remover, resource, id) })
    const removed = await owner.call(remover, removal)
    if (!succeeded(removed)) throw new Skip(`${remover.name} refused.`, 'circumstance', removed)
    const after = await owner.call(reader, reading)
    advise(!succeeded(after), `a refusal from ${reader.name}, after ${remover.name}`, after)
  },
)
