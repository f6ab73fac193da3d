import type { Definition } from '../../definition/definition.js'
import type { Method, Methods } from '../protocol/method.js'
import { discover } from './discover.js'
import { initialize } from './initialize.js'
import { itemOfEmptyList, list } from './lists.js'
import { ping } from './ping.js'
import { type CallParts, toolsCall } from './tools-call.js'

export function methodsOf(definition: Definition, parts: CallParts): Methods {
  return new Map<string, Method>([
    ['initialize', initialize(definition)],
    ['server/discover', discover(definition)],
    ['ping', ping],
    ['tools/list', list('tools', definition.listing)],
    ['tools/call', toolsCall(definition, parts)],
    // Some clients ask for every list, and give up on an unknown method.
    ['resources/list', list('resources', [])],
    ['resources/templates/list', list('resourceTemplates', [])],
    ['resources/read', itemOfEmptyList],
    ['prompts/list', list('prompts', [])],
    ['prompts/get', itemOfEmptyList],
  ])
}
