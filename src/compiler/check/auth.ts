import { type Counted, onPlan } from '../../definition/limits.js'
import { lackedByAnonymous, toolsInAnonymousScope } from '../auth.js'
import type { Report } from '../diagnostics.js'
import { own } from '../json.js'
import { forEachPlan } from '../limits/plans.js'
import type { LimitSpec, Spec, ToolSpec } from '../spec.js'

/** What bounds how often a caller without a key or credits may call. */
const PACING: readonly Counted[] = ['requests', 'messages', 'calls']

/** Clients, browsers and proxies fill these in by themselves, or the server reads them for something else. */
const TAKEN_HEADERS = new RegExp(
  `^(${[
    '(accept|access-control|content|if|mcp|proxy|sec|x-forwarded)(-.*)?',
    'baggage|cache-control|connection|(set-)?cookie|date|expect|forwarded|host|keep-alive|last-event-id',
    'lintel-fixture-set|origin|pragma|referer|te|traceparent|tracestate|trailer|transfer-encoding|upgrade',
    'user-agent|via|x-real-ip|x-request-id',
  ].join('|')})$`,
  'i',
)

export function checkAuth(spec: Spec, report: Report): void {
  const { header, anonymous } = spec.auth
  if (header?.toLowerCase() === 'authorization') {
    report.add('conflict', ['auth', 'header'], 'names Authorization, where Bearer tokens are always taken. Remove it.')
  } else if (header !== undefined && TAKEN_HEADERS.test(header)) {
    report.add('conflict', ['auth', 'header'], `names ${header}, which has another use. Choose one such as X-API-Key.`)
  }
  if (!anonymous) return

  for (const [index, scope] of anonymous.scopes.entries()) {
    report.expectDeclared(['auth', 'anonymous', 'scopes', index], scope, 'scopes', spec.scopes)
  }
  const plans = Object.fromEntries(spec.plans.map((plan) => [plan, true]))
  if (anonymous.plan !== undefined) report.expectDeclared(['auth', 'anonymous', 'plan'], anonymous.plan, 'plans', plans)
  warnOfAnonymousReach(spec, report)
}

/** Why an anonymous caller who has the tool's scopes still gets nothing from it, or more than may be meant. */
function surpriseIn(tool: ToolSpec, spec: Spec): string | undefined {
  if (tool.paid) return 'is paid, and they have no credits, so they get 401'
  const lacked = lackedByAnonymous(tool, spec)
  if (lacked) return `sends {${lacked}}, which they lack, so they get 401`
  const isOwned = (name: string): boolean => {
    const resource = own(spec.resources, name)
    return resource?.table !== undefined && resource.visibility !== 'members'
  }
  const owned = Object.values(tool.ids ?? {}).find(isOwned)
  if (owned) return `takes the id of a ${owned}, and they own none, so they get not_found`
  return tool.kind === 'acting' && tool.scopes.length === 0
    ? 'acts and needs no scope, so anybody can run it'
    : undefined
}

function warnOfAnonymousReach(spec: Spec, report: Report): void {
  for (const [name, tool] of toolsInAnonymousScope(spec)) {
    const surprise = surpriseIn(tool, spec)
    const fix = 'Give it a scope that they do not have.'
    if (surprise)
      report.warn('anonymous-reach', ['tools', name], `is in reach of anonymous callers, but ${surprise}. ${fix}`)
  }

  const plan = spec.auth.anonymous?.plan ?? spec.plans[0] ?? ''
  const holdsThem = ({ counts, max, enforce }: LimitSpec): boolean =>
    PACING.includes(counts) && enforce !== false && onPlan(forEachPlan(max, spec.plans), plan) !== undefined
  if (report.hasDiscardedWithin(['limits']) || Object.values(spec.limits).some(holdsThem)) return
  const fix = 'Add a limit of messages or calls that holds on their plan.'
  report.warn('anonymous-unlimited', ['auth', 'anonymous'], `lets anybody call without any limit. ${fix}`)
}
