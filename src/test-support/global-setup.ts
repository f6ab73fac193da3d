import { mkdtempSync, readdirSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { generate } from '../compiler/generate.js'

export default async function setUp(project) {
  await generate(fileURLToPath(new URL('project', import.meta.url)), 'notes')
  await generate(fileURLToPath(new URL('tables-project', import.meta.url)), 'tables')
  const limitsProject = fileURLToPath(new URL('limits-project', import.meta.url))
  for (const service of readdirSync(join(limitsProject, 'spec'))) await generate(limitsProject, service)
  const templates = mkdtempSync(join(tmpdir(), 'lintel-templates-'))
  project.provide('templates', templates)
  return () => rmSync(templates, { recursive: true, force: true })
}
