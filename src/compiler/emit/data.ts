import type { Definition } from '../../definition/definition.js'
import { literal } from './print.js'
import { withoutRepeats } from './repeats.js'

const IMPORT = "import type { Definition } from 'lintel'"

/** TypeScript gives an entry named `constructor` no contextual type, and would widen its literals. */
const assertion = (key: string): string => (['tools', 'resources', 'upstreams'].includes(key) ? ' as const' : '')

/** The definition as typed modules. They import no JSON, which Node 20 loads only with a warning. */
export function emitData(definition: Definition): Record<string, string> {
  const { limits, sentences, numbers, phrases, listing, documents, ...rest } = definition
  const constant = (name: keyof Definition, code: string): string =>
    `export const ${name}: Definition['${name}'] = ${code}`
  const module = (...statements: string[]): string => [IMPORT, ...statements].join('\n\n')
  const page = (text: string): string => `${literal(text.split('\n'), '  ')}.join('\\n')`
  const object = (members: readonly string[]): string => `{\n${members.map((member) => `  ${member},\n`).join('')}}`

  const contract = withoutRepeats(documents.contract)
  const listed = withoutRepeats(listing)
  const rules = withoutRepeats(rest)
  const published = object([
    `contract: ${literal(contract.value, '  ')}`,
    `openapi: ${literal(documents.openapi, '  ')}`,
    `limitsPage: ${page(documents.limitsPage)}`,
    `toolsPage: ${page(documents.toolsPage)}`,
  ])
  const whole = object([
    ...Object.entries(rules.value).map(
      ([key, value]) => `${key}: ${literal(value, '  ', key.length + 2)}${assertion(key)}`,
    ),
    ...['limits', 'sentences', 'numbers', 'phrases', 'listing', 'documents'],
  ])
  return {
    'limits.ts': module(constant('limits', literal(limits))),
    'sentences.ts': module(
      constant('sentences', literal(sentences)),
      constant('numbers', literal(numbers)),
      constant('phrases', literal(phrases)),
    ),
    'listing.ts': module(...listed.constants, constant('listing', literal(listed.value))),
    'documents.ts': module(...contract.constants, constant('documents', published)),
    'definition.ts': `${IMPORT}
import { documents } from './documents.js'
import { limits } from './limits.js'
import { listing } from './listing.js'
import { numbers, phrases, sentences } from './sentences.js'

${[...rules.constants, `export const definition: Definition = ${whole}`].join('\n\n')}`,
  }
}
