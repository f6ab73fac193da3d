import type { LimitSpec } from '../spec.js'

export const SELECTION_KEYS = ['kind', 'tools', 'except'] as const

type Selection = Pick<LimitSpec, (typeof SELECTION_KEYS)[number]>

export function selects({ kind, tools, except }: Selection, tool: { name: string; kind?: string }): boolean {
  return (!kind || tool.kind === kind) && (tools?.includes(tool.name) ?? true) && !except?.includes(tool.name)
}
