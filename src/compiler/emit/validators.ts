import type { Model } from '../model.js'
import { Pieces } from '../schema/pieces.js'
import type { ValidatorCode } from '../schema/rewrite.js'
import { writeSchema } from '../schema/validator.js'
import { propertyKey, stemsOf } from './print.js'

export const VALIDATOR_TYPES = `import type { Validators } from 'lintel'

export declare const validators: Validators`

const PRELUDE = "import { loadPart as require } from 'lintel/ajv-runtime'"

export function emitValidators(model: Model): string {
  const pieces = new Pieces()
  const shared = new Set<string>()
  /** Names by body: tools with the same schema have one function. */
  const creators = new Map<string, string>()
  function creation(name: string, { body, declarations }: ValidatorCode): string {
    for (const declaration of declarations) shared.add(declaration)
    if (!creators.has(body)) creators.set(body, name)
    return `${creators.get(body)}()`
  }

  const entries = stemsOf(model.tools).map(({ name, stem, inputValidator, checkedOutput: output }) => {
    const ofInput = creation(`create${stem}Input`, inputValidator)
    const ofOutput = output ? creation(`create${stem}Output`, writeSchema(output, 'output', pieces)) : 'null'
    return `  ${propertyKey(name)}: { input: ${ofInput}, output: ${ofOutput} },`
  })
  const functions = [...creators].map(([body, name]) => `function ${name}() {\n${body}\n}`)
  return [PRELUDE, ...shared, ...functions, `export const validators = {\n${entries.join('\n')}\n}`].join('\n\n')
}
