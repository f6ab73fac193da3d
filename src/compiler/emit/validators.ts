import type { Model } from '../model.js'
import { compileSchema } from '../schema/validator.js'
import { propertyKey, stemsOf } from './print.js'

export const VALIDATOR_TYPES = `import type { Validators } from 'lintel'

export declare const validators: Validators`

const PRELUDE = "import { loadPart as require } from 'lintel/ajv-runtime'"

export function emitValidators(model: Model): string {
  const tools = stemsOf(model.tools)
  const compiled = tools.flatMap(({ stem, inputValidator, checkedOutput: output }) => [
    { name: `create${stem}Input`, ...inputValidator },
    ...(output ? [{ name: `create${stem}Output`, ...compileSchema(output, 'output') }] : []),
  ])
  const shared = new Set(compiled.flatMap(({ declarations }) => declarations))
  const functions = compiled.map(({ name, body }) => `function ${name}() {\n${body}\n}`)
  const entries = tools.map(
    ({ name, stem, output }) =>
      `  ${propertyKey(name)}: { input: create${stem}Input(), output: ${output ? `create${stem}Output()` : 'null'} },`,
  )
  return [PRELUDE, ...shared, ...functions, `export const validators = {\n${entries.join('\n')}\n}`].join('\n\n')
}
