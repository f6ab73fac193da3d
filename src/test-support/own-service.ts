import { join } from 'node:path'
import { afterAll, beforeAll } from 'vitest'
import { scratchProject } from '../cli/test-support/watching.js'
import { generate } from '../compiler/generate.js'
import { startServer } from './server.js'

/** Serves a service that one test file describes. Each tool is its spec together with its `handler`. */
export function useOwnService({ tools, migration = 'select' }) {
  const server = {}
  let project = null
  beforeAll(async () => {
    const entries = Object.entries(tools)
    const described = entries.map(([name, { handler, ...tool }]) => [name, { description: 'A tool.', ...tool }])
    project = scratchProject({
      'spec/own/spec.yaml': JSON.stringify({ lintel: 1, name: 'own', tools: Object.fromEntries(described) }),
      'src/services/own/migrations/1_own.sql': migration,
    })
    await generate(project.root, 'own')
    const { defineService } = await import(join(project.root, 'generated/own/service.ts'))
    const handlers = Object.fromEntries(entries.map(([name, { handler }]) => [name, handler]))
    Object.assign(server, await startServer(defineService({ tools: handlers })))
  })
  afterAll(async () => {
    await server.close?.()
    project?.remove()
  })
  return server
}
