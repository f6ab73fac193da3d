import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { type CompileOptions, compileModel, definitionOf } from './compile.js'
import { SpecError } from './diagnostics.js'
import { emitData } from './emit/data.js'
import { emitOpenApiTypes } from './emit/openapi-types.js'
import { header, literal } from './emit/print.js'
import { emitService } from './emit/service.js'
import { emitValidators, VALIDATOR_TYPES } from './emit/validators.js'
import { mapValues } from './json.js'
import type { Model } from './model.js'
import { clashesIn, type Files, orphansIn, staleIn } from './output-folder.js'
import { displayPath } from './source.js'

/** Paths from the project's root. With `check` nothing is written or removed; without it nothing is left stale. */
export interface Generated {
  written: string[]
  stale: string[]
  orphaned: string[]
}

export interface GenerateOptions extends Pick<CompileOptions, 'warn'> {
  check?: boolean
}

/** Compiles spec/NAME into generated/NAME. Throws `SpecError`, before touching any file, if the spec has mistakes. */
export async function generate(root: string, name: string, { check, warn }: GenerateOptions = {}): Promise<Generated> {
  const files = await emitFiles(compileModel(join(root, 'spec', name), { warn }))
  const folder = join(root, 'generated', name)
  assertNoClash(folder, files)
  const stale = staleIn(folder, files)
  const orphans = orphansIn(folder, files)

  const fromRoot = (file: string): string => `generated/${name}/${file}`
  if (check) return { written: [], stale: stale.map(fromRoot), orphaned: orphans.map(fromRoot) }

  mkdirSync(folder, { recursive: true })
  for (const file of orphans) rmSync(join(folder, file))
  for (const [file, text] of Object.entries(files)) if (stale.includes(file)) writeFileSync(join(folder, file), text)
  return { written: stale.map(fromRoot), stale: [], orphaned: orphans.map(fromRoot) }
}

function assertNoClash(folder: string, files: Files): void {
  const message = 'Lintel did not write this file, and would overwrite it. Move it, or give the service another name.'
  const clashes = clashesIn(folder, files).map((file) => displayPath(join(folder, file)))
  if (clashes.length === 0) return
  throw new SpecError(clashes.map((file) => ({ file, line: 1, column: 1, code: 'conflict', message })))
}

async function emitFiles(model: Model): Promise<Files> {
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
