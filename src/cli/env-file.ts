import { readFileSync, statSync } from 'node:fs'
import { parse } from 'dotenv'
import { badSetting, textOf } from '../runtime/settings.js'
import { LintelError } from '../store/errors.js'

function read(path: string): string {
  try {
    return readFileSync(path, 'utf8')
  } catch (cause) {
    throw new LintelError('setup', `${path} cannot be read (${(cause as NodeJS.ErrnoException).code}).`, { cause })
  }
}

/** Adds the project's `.env` to the environment. A variable that is set already stays, even if it is empty. */
export function loadEnvFile(): void {
  const named = textOf('LINTEL_ENV_FILE')
  if (named === 'none') return
  const path = named ?? '.env'
  // A Python project may have a folder of that name.
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory() !== false) {
    if (named) throw badSetting('LINTEL_ENV_FILE', named, 'a file, or none')
    return
  }
  const text = read(path)
  // Windows PowerShell writes UTF-16, in which no line would be found.
  if (text.includes('\0')) throw new LintelError('setup', `${path} is not UTF-8 text. Save it as UTF-8.`)
  // Node 20's own parser loses the variable that follows a byte order mark or a line of spaces.
  for (const [name, value] of Object.entries(parse(text))) process.env[name] ??= value
}
