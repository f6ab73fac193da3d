import type { Definition } from '../../definition/definition.js'
import { literal } from './print.js'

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

  const published = object([
    `contract: ${literal(documents.contract, '  ')}`,
    `openapi: ${literal(documents.openapi, '  ')}`,
    `limitsPage: ${page(documents.limitsPage)}`,
    `toolsPage: ${page(documents.toolsPage)}`,
  ])
  const whole = object([
    ...Object.entries(rest).map(([key, value]) => `${key}: ${literal(value, '  ', key.length + 2)}${assertion(key)}`),
    ...['limits', 'sentences', 'numbers', 'phrases', 'listing', 'documents'],
  ])
  return {
    'limits.ts': module(constant('limits', literal(limits))),
    'sentences.ts': module(
      constant('sentences', literal(sentences)),
      constant('numbers', literal(numbers)),
      constant('phrases', literal(phrases)),
    ),
    'listing.ts': module(constant('listing', literal(listing))),
    'documents.ts': module(constant('documents', published)),
    'definition.ts': `${IMPORT}
import { documents } from './documents.js'
import { limits } from './limits.js'
import { listing } from './listing.js'
import { numbers, phrases, sentences } from './sentences.js'

export const definition: Definition = ${whole}`,
  }
}
