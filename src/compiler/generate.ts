import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { compileModel, definitionOf } from './compile.js'
import { emitData } from './emit/data.js'
import { emitOpenApiTypes } from './emit/openapi-types.js'
import { header, literal } from './emit/print.js'
import { emitService } from './emit/service.js'
import { emitValidators, VALIDATOR_TYPES } from './emit/validators.js'
import { mapValues } from './json.js'
import type { Model } from './model.js'

/** Paths from the project's root. With `check` nothing is written or removed; without it nothing is left stale. */
export interface Generated {
  written: string[]
  stale: string[]
  orphaned: string[]
}

/** Compiles spec/NAME into generated/NAME. Throws `SpecError`, before touching any file, if the spec has mistakes. */
export async function generate(root: string, name: string, options: { check?: boolean } = {}): Promise<Generated> {
  const files = await emitFiles(compileModel(join(root, 'spec', name)))
  const folder = join(root, 'generated', name)
  const present = existsSync(folder) ? readdirSync(folder).filter((file) => !file.startsWith('.')) : []
  // Git on Windows may check the files out with CRLF.
  const isCurrent = (file: string, text: string): boolean =>
    present.includes(file) && readFileSync(join(folder, file), 'utf8').replaceAll('\r\n', '\n') === text
  const changed = Object.entries(files).filter(([file, text]) => !isCurrent(file, text))
  const orphans = present.filter((file) => !Object.hasOwn(files, file)).sort()

  const fromRoot = (file: string): string => `generated/${name}/${file}`
  const paths = changed.map(([file]) => fromRoot(file))
  if (options.check) return { written: [], stale: paths, orphaned: orphans.map(fromRoot) }

  mkdirSync(folder, { recursive: true })
  for (const file of orphans) rmSync(join(folder, file), { recursive: true })
  for (const [file, text] of changed) writeFileSync(join(folder, file), text)
  return { written: paths, stale: [], orphaned: orphans.map(fromRoot) }
}

async function emitFiles(model: Model): Promise<Record<string, string>> {
  const definition = definitionOf(model)
  const { contract, openapi, limitsPage, toolsPage } = definition.documents
  const code = {
    'service.ts': await emitService(model),
    'validators.js': emitValidators(model),
    'validators.d.ts': VALIDATOR_TYPES,
    'openapi.ts': await emitOpenApiTypes(openapi),
    // Last, because definition.ts holds the spec's hash: a run that is cut short must still look stale.
    ...emitData(definition),
  }
  return {
    'contract.json': `${literal(contract)}\n`,
    'openapi.json': `${literal(openapi)}\n`,
    'limits-and-errors.md': limitsPage,
    'tools.md': toolsPage,
    ...mapValues(code, (text) => `${header(definition.folder)}\n${text.trim()}\n`),
  }
}
