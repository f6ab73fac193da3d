import type { Definition } from '../../definition/definition.js'
import type { Method, Methods } from '../protocol/method.js'
import { discover } from './discover.js'
import { initialize } from './initialize.js'
import { emptyList, itemOfEmptyList } from './lists.js'
import { ping } from './ping.js'
import { type CallParts, toolsCall } from './tools-call.js'
import { toolsList } from './tools-list.js'

export function methodsOf(definition: Definition, parts: CallParts): Methods {
  return new Map<string, Method>([
    ['initialize', initialize(definition)],
    ['server/discover', discover(definition)],
    ['ping', ping],
    ['tools/list', toolsList(definition)],
    ['tools/call', toolsCall(definition, parts)],
    // Some clients ask for every list, and give up on an unknown method.
    ['resources/list', emptyList('resources')],
    ['resources/templates/list', emptyList('resourceTemplates')],
    ['resources/read', itemOfEmptyList],
    ['prompts/list', emptyList('prompts')],
    ['prompts/get', itemOfEmptyList],
  ])
}
