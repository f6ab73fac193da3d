import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { compileModel } from '../compile.js'
import { importOpenApi } from '../import/openapi/import.js'
import { loadSpec } from '../load.js'
import { folderWith } from './project.js'

export const text = { type: 'string' }
export const ref = (name) => ({ $ref: `#/components/schemas/${name}` })
export const json = (schema) => ({ content: { 'application/json': { schema } } })
export const answering = (schema) => ({ responses: { 200: json(schema) } })
export const inPath = (name, schema = text) => ({ name, in: 'path', required: true, schema })
export const variable = (name) => `\${${name}}`

export const documentWith = (paths, schemas = {}, rest = {}) => ({
  openapi: '3.0.3',
  info: { title: 'Pets' },
  paths,
  components: { schemas },
  ...rest,
})

/** A project to import into, as the service `pets`. */
export function importing(files = {}) {
  const root = folderWith(files)
  const folder = join(root, 'spec/pets')
  const read = (name) => readFileSync(join(folder, name), 'utf8')
  const importFile = (name, options) =>
    importOpenApi(join(root, name), { root, service: 'pets', headers: {}, ...options })
  return {
    root,
    folder,
    read,
    importFile,
    run(document, options) {
      writeFileSync(join(root, 'api.json'), JSON.stringify(document))
      return importFile('api.json', options)
    },
    edit(name, from, to) {
      if (read(name).replace(from, to) === read(name)) throw new Error(`${name} has no ${from}.`)
      writeFileSync(join(folder, name), read(name).replace(from, to))
    },
    files: () => Object.fromEntries(readdirSync(folder).map((name) => [name, read(name)])),
    /** As it is written. It must compile with no mistake and no warning. */
    spec() {
      compileModel(folder, {
        warn({ message }) {
          throw new Error(message)
        },
      })
      return loadSpec(folder).data
    },
  }
}

export async function imported(document, options) {
  const project = importing()
  const outcome = await project.run(document, options)
  return { ...project.spec(), outcome }
}
