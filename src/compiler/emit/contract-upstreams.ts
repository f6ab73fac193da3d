import type { UpstreamRule } from '../../definition/upstreams.js'
import type { Model, ToolModel } from '../model.js'
import { givesFencedText, tellsWhoCalls, toolsByUpstream } from '../published-upstreams.js'
import { inSeconds } from '../units.js'

/** Each key is named here, so that nothing of an address or a header can get into a contract. */
export function upstreamEntries({ rules }: Model): object {
  const entries = [...toolsByUpstream(rules).keys()].map((name) => {
    const { maxReplyBytes, retryAfterMs } = rules.upstreams[name] as UpstreamRule
    return [name, { maxReplyBytes, retryAfter: inSeconds(retryAfterMs) }]
  })
  return Object.fromEntries(entries)
}

export function upstreamPhrases({ rules }: Model): object {
  if (toolsByUpstream(rules).size === 0) return {}
  const { outcomeUnknown, emptyReply, leftOut, allLeftOut } = rules.phrases
  return { outcomeUnknown, emptyReply, leftOut, allLeftOut }
}

export function upstreamFields(tool: ToolModel, { rules }: Model): object {
  const call = rules.tools[tool.name]?.upstream
  if (!call) return {}
  return {
    upstream: call.name,
    namesCaller: tellsWhoCalls(tool.name, rules),
    untrustedText: givesFencedText(tool, rules) || undefined,
    // An MCP server's content blocks are passed on as they come.
    jsonText: call.kind === 'mcp' ? false : undefined,
  }
}
