import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { LintelError } from '../store/errors.js'

const IS_CODE = /(?<!\.test)\.[cm]?[jt]sx?$/

/** Any module counts: an `authenticate` in a misnamed file must not be passed over in silence. */
export function hasCode(name: string): boolean {
  const home = `src/services/${name}`
  return existsSync(home) && readdirSync(home).some((file) => IS_CODE.test(file))
}

/** The module whose default export is the service: the one with its handlers, or the generated one if it needs none. */
export function entryOf(name: string): string {
  const generated = `generated/${name}/service.ts`
  const entry = `src/services/${name}/index.ts`
  if (!existsSync(generated)) throw new LintelError('setup', `generated/${name} is missing. Run "lintel generate".`)
  if (existsSync(entry)) return entry
  if (!hasCode(name) && /^export default /m.test(readFileSync(generated, 'utf8'))) return generated
  throw new LintelError(
    'setup',
    `${entry} is missing. It holds the handlers:\n\n` +
      `  import { defineService } from '../../../generated/${name}/service.js'\n\n` +
      '  export default defineService({ tools: { /* a function for each tool */ } })',
  )
}
