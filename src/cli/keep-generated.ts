import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync } from 'node:fs'
import { extname } from 'node:path'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { FORMAT } from '../definition/definition.js'
import { LintelError } from '../store/errors.js'
import { hasCode } from './entry.js'

const MAIN = fileURLToPath(new URL(`main${extname(import.meta.url)}`, import.meta.url))

/** No code of such a service can disagree with new output, so its commands generate by themselves. */
export const isSpecAlone = (name: string): boolean => existsSync(`spec/${name}`) && !hasCode(name)

/** In a process of its own, so that a server does not keep the compiler's memory. */
export async function generateAside(name: string): Promise<void> {
  const child = spawn(process.execPath, [...process.execArgv, MAIN, 'generate', '--service', name], {
    stdio: ['ignore', 'ignore', 'pipe'],
  })
  const [printed, [status]] = await Promise.all([text(child.stderr), once(child, 'exit')])
  if (status !== 0) throw new LintelError('setup', printed.trim() || `spec/${name} could not be generated.`)
  console.error(`${printed}Generated generated/${name} from spec/${name}.`)
}

/**
 * Undefined for output that is missing or of another release's format. It is read as text, since Node would keep a
 * module that was loaded and then found stale.
 */
export function generatedHashOf(name: string): string | undefined {
  const path = `generated/${name}/definition.ts`
  const code = existsSync(path) ? readFileSync(path, 'utf8') : ''
  return code.includes(`\n  format: ${FORMAT},`) ? /^ {2}specHash: "(\w+)"/m.exec(code)?.[1] : undefined
}
