import { own } from '../json.js'
import { bytes } from '../units.js'
import { change, compareAllowance, compareEntries, harmless } from './changes.js'
import type { Change, Contract, ContractTool, ContractUpstream } from './contract.js'

export function compareUpstreams(before: Contract, after: Contract): Change[] {
  return [
    ...compareEntries('upstreams', before.upstreams, after.upstreams, () => false, compareUpstream),
    ...compareEntries('phrases', before.phrases, after.phrases, () => false, harmless),
  ]
}

function compareUpstream(before: ContractUpstream, after: ContractUpstream, path: string): Change[] {
  return [
    ...compareAllowance(before.maxReplyBytes, after.maxReplyBytes, bytes, `${path}.maxReplyBytes`),
    // Each refusal tells its own wait.
    ...harmless(before.retryAfter, after.retryAfter, `${path}.retryAfter`),
  ]
}

export function compareToolUpstreams(
  before: ContractTool,
  after: ContractTool,
  path: string,
  contracts: readonly [Contract, Contract],
): Change[] {
  return [
    ...compareServer(before, after, `${path}.upstream`, contracts),
    ...compareNaming(before, after, `${path}.namesCaller`),
    ...compareForm(before, after, path),
  ]
}

/** Who does the work is nothing to an agent, unless it takes less. */
function compareServer(
  before: ContractTool,
  after: ContractTool,
  path: string,
  [oldContract, newContract]: readonly [Contract, Contract],
): Change[] {
  if (before.upstream === after.upstream) return []
  const capOf = ({ upstreams }: Contract, { upstream }: ContractTool): number | undefined =>
    upstream === undefined ? undefined : own(upstreams, upstream)?.maxReplyBytes
  return [
    change(false, path, `changed from ${before.upstream ?? 'none'} to ${after.upstream ?? 'none'}`),
    ...compareAllowance(capOf(oldContract, before), capOf(newContract, after), bytes, `${path}.maxReplyBytes`),
  ]
}

/** Either way, an account no longer finds there what it found before. */
function compareNaming(
  { namesCaller: before }: ContractTool,
  { namesCaller: after }: ContractTool,
  path: string,
): Change[] {
  if (before === undefined || after === undefined || before === after) return []
  return [change(true, path, `its upstream is ${after ? 'now' : 'no longer'} told which account calls`)]
}

function compareForm(before: ContractTool, after: ContractTool, path: string): Change[] {
  const changes: Change[] = []
  // An output schema has marks of its own.
  if (!before.untrustedText !== !after.untrustedText) {
    const isBare = !after.untrustedText && !after.output
    changes.push(change(isBare, `${path}.untrustedText`, `is ${after.untrustedText ? 'now' : 'no longer'} fenced`))
  }
  if ((before.jsonText === false) !== (after.jsonText === false)) {
    const isLost = after.jsonText === false
    changes.push(change(isLost && before.output !== undefined, `${path}.jsonText`, `turned ${isLost ? 'off' : 'on'}`))
  }
  const [older = 'fail', newer = 'fail'] = [before.extraOutput, after.extraOutput]
  if (older !== newer) {
    // A handler that takes over is written for the schema.
    const mayFail = newer === 'fail' && before.upstream === after.upstream
    changes.push(change(mayFail, `${path}.extraOutput`, `changed from ${older} to ${newer}`))
  }
  return changes
}
