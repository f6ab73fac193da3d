import { existsSync, realpathSync } from 'node:fs'
import { dirname, isAbsolute, relative, resolve, sep } from 'node:path'
import { BaseResolver, bundle, createConfig, type Document, Source } from '@redocly/openapi-core'
import { LintelError } from '../../../store/errors.js'
import { isObject, type JsonObject } from '../../json.js'
import { displayPath } from '../../source.js'
import { decoded, type Resolve, resolverFor } from '../schema/flatten.js'
import { parseFile, unusable } from './parse.js'

const MAX_HOPS = 50
const IS_URL = /^([a-z][a-z\d+.-]+:|\/\/)/i

/** An OpenAPI document, with the files beside it that it refers to. */
export interface ApiDocument {
  root: JsonObject
  isSwagger: boolean
  resolve: Resolve
  /** Why each file that a reference names was not read. */
  unread: string[]
}

/** Its message is the reason why an operation is skipped. */
export class Unservable extends Error {}

export async function readDocument(file: string): Promise<ApiDocument> {
  if (/^https?:\/\//i.test(file)) {
    throw new LintelError(
      'setup',
      'The importer fetches nothing. Download the document, and give the path of the file.',
    )
  }
  const root = parseFile(resolve(file))
  if (!isObject(root) || (root.openapi ?? root.swagger) === undefined) {
    throw unusable(file, 'is not an OpenAPI document: it has neither "openapi" nor "swagger" at the top.')
  }
  const version = String(root.openapi ?? root.swagger)
  const isSwagger = /^2(\.0)*$/.test(version)
  if (!isSwagger && !/^3(\.[012]\b|$)/.test(version)) {
    throw unusable(
      file,
      `has the version ${version.slice(0, 20)}. The importer reads Swagger 2.0 and OpenAPI 3.0 and 3.1.`,
    )
  }
  const unread = refersOutside(root) ? await bundleInto(root, realpathSync(file), isSwagger) : []
  return { root, isSwagger, resolve: resolverFor(root), unread }
}

function refersOutside(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false
  const { $ref } = value as JsonObject
  return (typeof $ref === 'string' && !$ref.startsWith('#')) || Object.values(value).some(refersOutside)
}

/** Reads only files in the document's folder or below it. */
class LocalFiles extends BaseResolver {
  readonly unread = new Set<string>()

  constructor(private readonly main: Document) {
    super()
  }

  override async resolveDocument(base: string | null, reference: string): Promise<Document> {
    try {
      if (IS_URL.test(reference)) throw new Error(`${reference} is remote, and is never fetched.`)
      const file = this.permitted(resolve(dirname(base ?? ''), decoded(reference)))
      if (file === this.main.source.absoluteRef) return this.main
      if (!this.cache.has(file))
        this.cache.set(file, Promise.resolve({ source: new Source(file, ''), parsed: parseFile(file) }))
      return (await this.cache.get(file)) as Document
    } catch (error) {
      this.unread.add((error as Error).message)
      throw error
    }
  }

  private permitted(file: string): string {
    const assertInside = (path: string): string => {
      const way = relative(dirname(this.main.source.absoluteRef), path)
      if (way.split(sep)[0] !== '..' && !isAbsolute(way)) return path
      throw new Error(`${displayPath(file)} is outside the document's folder, and is not read.`)
    }
    // A link may lead out of the folder too.
    return existsSync(assertInside(file)) ? assertInside(realpathSync(file)) : file
  }
}

async function bundleInto(root: JsonObject, file: string, isSwagger: boolean): Promise<string[]> {
  // YAML reads `swagger: 2.0` as a number.
  Object.assign(root, isSwagger ? { swagger: '2.0', openapi: undefined } : { openapi: `${root.openapi}.0` })
  const doc = { source: new Source(file, ''), parsed: root }
  const files = new LocalFiles(doc)
  try {
    await bundle({ doc, config: await createConfig({}), externalRefResolver: files })
  } catch (error) {
    // The operations that need no other file can still be served.
    files.unread.add(`Not every file could be brought in: ${(error as Error).message}.`)
  }
  return [...files.unread]
}

/** A path item, operation, parameter, body or response, with any reference to it followed. */
export function followed({ resolve }: ApiDocument, value: unknown): JsonObject {
  let part = isObject(value) ? value : {}
  for (let hops = 0; typeof part.$ref === 'string'; hops++) {
    const { $ref, ...beside } = part
    const target = resolve($ref)?.target
    if (!isObject(target) || hops > MAX_HOPS) throw new Unservable(`Its reference to ${$ref} cannot be followed.`)
    part = { ...target, ...beside }
  }
  return part
}
