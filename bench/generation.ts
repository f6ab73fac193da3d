import { execFileSync } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { stringify } from 'yaml'
import { CHECKOUT } from './faults/builds.js'
import { scratchFolder } from './lib/cleanup.js'
import { cleanEnvironment } from './lib/server-process.js'
import type { Generation } from './results.js'
import { median } from './statistics.js'

/** Each tool's schemas are its own, so that nothing can be compiled once for all. */
function toolNumbered(number: number): object {
  const item = {
    type: 'object',
    required: ['id', 'title'],
    properties: {
      id: { type: 'string' },
      title: { type: 'string', 'x-untrusted': true },
      [`rank${number}`]: { type: 'number' },
    },
  }
  return {
    description: `Finds things of kind ${number}.`,
    kind: number % 2 ? 'reading' : 'acting',
    scopes: ['things:use'],
    input: {
      type: 'object',
      required: ['query'],
      properties: {
        query: { type: 'string', maxLength: 100 + number },
        limit: { type: 'integer', minimum: 1, maximum: 100, default: 20 },
        order: { type: 'string', enum: ['newest', 'oldest'] },
        tags: { type: 'array', maxItems: 10, items: { type: 'string' } },
      },
    },
    output: { type: 'object', required: ['items'], properties: { items: { type: 'array', items: item } } },
    example: { query: 'anything' },
  }
}

function timeGenerating(tools: number): number {
  const project = scratchFolder()
  const spec = {
    lintel: 1,
    name: 'wide-mcp',
    version: '1.0.0',
    scopes: { 'things:use': { description: 'Use things' } },
    limits: { 'key-messages': { counts: 'messages', per: 'key', max: 120, window: '60s' } },
    tools: Object.fromEntries(Array.from({ length: tools }, (_, number) => [`find_${number}`, toolNumbered(number)])),
  }
  mkdirSync(join(project, 'spec/wide'), { recursive: true })
  writeFileSync(join(project, 'spec/wide/wide.yaml'), stringify(spec))
  const startedAt = performance.now()
  execFileSync(process.execPath, [CHECKOUT.cli, 'generate'], { cwd: project, env: cleanEnvironment() })
  return (performance.now() - startedAt) / 1000
}

export function measureGeneration(rounds: number): Generation {
  const typical = (tools: number): number => median(Array.from({ length: rounds }, () => timeGenerating(tools)))
  return { seconds: { 1: typical(1), 50: typical(50), 500: typical(500) } }
}
