import { existsSync, readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { assertDatabaseChosen } from '../operations/database-choice.js'
import { assertCurrentFormat } from '../runtime/format.js'
import type { Service } from '../runtime/service.js'
import { readSettings } from '../runtime/settings.js'
import { LintelError } from '../store/errors.js'
import { entryOf } from './entry.js'
import { importTypeScript } from './import-typescript.js'
import { generateAside, generatedHashOf, isSpecAlone } from './keep-generated.js'
import type { ServiceSource } from './options.js'

export function foldersIn(parent: string): string[] {
  const names = existsSync(parent) ? readdirSync(parent).sort() : []
  return names.filter((name) => !name.startsWith('.') && statSync(join(parent, name)).isDirectory())
}

/** The service that `--service` names, or the project's only one. */
export function chooseService(wanted: string | undefined): string {
  // A deployment may leave the specs behind.
  const names = foldersIn(existsSync('spec') ? 'spec' : 'generated')
  const chosen = wanted ?? (names.length === 1 ? names[0] : undefined)
  if (chosen !== undefined && names.includes(chosen)) return chosen
  if (names.length === 0) {
    throw new LintelError('setup', 'There is no spec here. Run this where spec/NAME is, or start with "lintel init".')
  }
  const problem = wanted === undefined ? 'Say which service' : `There is no service named ${wanted}. Choose one`
  throw new LintelError('setup', `${problem} with --service: ${names.join(', ')}.`)
}

/** For a command that needs the database: a forgotten one is named before any of the service's code runs. */
export function chooseServiceWithDatabase(wanted: string | undefined): string {
  const name = chooseService(wanted)
  assertDatabaseChosen(name, readSettings())
  return name
}

export function staleOutput(name: string): LintelError {
  return new LintelError(
    'setup',
    `generated/${name} is older than spec/${name}. Run "lintel generate", then start again.`,
  )
}

/** Imports a service's handlers, TypeScript as they are. */
export async function loadService(name: string): Promise<Service> {
  if (isSpecAlone(name) && generatedHashOf(name) === undefined) await generateAside(name)
  const entry = entryOf(name)
  const service = await importTypeScript<Service>(entry, `generated/${name}`)
  if (!service?.definition) {
    throw new LintelError('setup', `${entry} must export what defineService returns, as its default export.`)
  }
  assertCurrentFormat(service)
  return service
}

export const PROJECT: ServiceSource = {
  command: 'npx lintel',
  load: (wanted) => loadService(chooseServiceWithDatabase(wanted)),
}
