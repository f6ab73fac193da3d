import standalone from 'ajv/dist/standalone/index.js'
import type { Model } from '../model.js'
import { type CompiledSchema, compileSchema } from '../schema/validator.js'
import { propertyKey, stemsOf } from './print.js'

export const VALIDATOR_TYPES = `import type { Validators } from 'lintel'

export declare const validators: Validators`

const PRELUDE = `import { createRequire } from 'node:module'

// AJV's helpers come from Lintel's own install, so that this project needs no dependency on AJV.
const require = (id) => createRequire(createRequire(import.meta.url).resolve('lintel/package.json'))(id)`

export function emitValidators(model: Model): string {
  const tools = stemsOf(model.tools)
  const functions = tools.flatMap(({ stem, inputValidator, output }) => [
    factory(`create${stem}Input`, inputValidator),
    ...(output ? [factory(`create${stem}Output`, compileSchema(output, 'output'))] : []),
  ])
  const entries = tools.map(
    ({ name, stem, output }) =>
      `  ${propertyKey(name)}: { input: create${stem}Input(), output: ${output ? `create${stem}Output()` : 'null'} },`,
  )
  return [PRELUDE, ...functions, `export const validators = {\n${entries.join('\n')}\n}`].join('\n\n')
}

/** AJV writes one module for each validator. Without its exports, that is a function's body, with names of its own. */
function factory(name: string, { ajv, validate }: CompiledSchema): string {
  const body = standalone.default(ajv, validate).replace(/^"use strict";\n(export .*\n)+/, '')
  return `function ${name}() {\n${body.trim().replaceAll(/\n{2,}/g, '\n')}\nreturn ${validate.name};\n}`
}
