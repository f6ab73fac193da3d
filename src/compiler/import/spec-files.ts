// A spec's files, changed in place so that comments and layout stay.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import {
  Document,
  isMap,
  isNode,
  isScalar,
  type Node,
  parseAllDocuments,
  parseDocument,
  visit,
  YAMLMap,
  type YAMLSeq,
} from 'yaml'
import { isObject, type JsonObject } from '../json.js'
import { loadSpec } from '../load.js'
import { FIRST_LINE } from './starter.js'

const PARSING = { merge: true, uniqueKeys: false, stringKeys: true }
const MAX_FLOW_LENGTH = 80

interface SpecFile {
  text: string
  documents: Document[]
}

export class SpecFiles {
  /** The merged spec as it was before any change. Empty for a new one. */
  readonly data: JsonObject
  readonly isNew: boolean
  private readonly names: string[]
  private parsed?: Map<string, SpecFile>
  private readonly changed = new Set<string>()

  /** Throws `SpecError` if a file cannot be read, since writing beside it could lose what it says. */
  constructor(readonly folder: string) {
    this.names = existsSync(folder) ? readdirSync(folder).filter((name) => /^[^.].*\.ya?ml$/i.test(name)) : []
    this.isNew = this.names.length === 0
    this.data = this.isNew ? {} : loadSpec(folder).data
  }

  /** The file that has this entry. */
  fileOf(path: readonly string[]): string | undefined {
    return this.find(path)?.name
  }

  /** Adds an entry to a section, or a key to the top, of the named file. */
  add(name: string, path: readonly [string] | readonly [string, string], value: unknown): void {
    const file = this.files.get(name) ?? { text: '', documents: [] }
    this.files.set(name, file)
    if (file.documents.length === 0) file.documents.push(emptyDocument(file.text))
    const [section, entry] = path
    const document = file.documents.find((one) => one.has(section)) ?? (file.documents[0] as Document)
    if (!isMap(document.contents)) document.contents = new YAMLMap()
    const append = (map: YAMLMap, key: string, node: Node, isSpaced: boolean): void => {
      const pair = document.createPair(key, node)
      if (isNode(pair.key)) pair.key.spaceBefore = isSpaced && map.items.length > 0
      map.flow = false
      map.items.push(pair)
    }
    if (entry === undefined) append(document.contents as YAMLMap, section, nodeOf(document, value), false)
    else {
      if (!document.has(section)) append(document.contents as YAMLMap, section, new YAMLMap(), true)
      if (!isMap(document.get(section))) document.set(section, new YAMLMap())
      append(document.get(section) as YAMLMap, entry, nodeOf(document, value), section === 'tools')
    }
    this.changed.add(name)
  }

  /** Sets a value, or with undefined removes it. False where YAML's anchors share it with other places. */
  change(path: readonly string[], value: unknown): boolean {
    const found = this.find(path.slice(0, 2))
    if (!found) return false
    const { name, document } = found
    const nodes = path.map((_, index) => document.getIn(path.slice(0, index + 1), true))
    const old = nodes.pop()
    const parent = nodes.at(-1)
    if (!isMap(parent) || nodes.some((node) => !isMap(node) || node.anchor) || holdsAnchor(old)) return false
    if (value === undefined && !parent.delete(path.at(-1))) return false
    if (value !== undefined) {
      const node = nodeOf(document, value)
      if (isNode(old)) Object.assign(node, { comment: old.comment, commentBefore: old.commentBefore })
      parent.set(path.at(-1), node)
      if (JSON.stringify(parent).length > MAX_FLOW_LENGTH) parent.flow = false
    }
    this.changed.add(name)
    return true
  }

  /** Whether the author has written a comment on this entry or in it. */
  hasComment(path: readonly [string, string]): boolean {
    const section = this.find(path)?.document.get(path[0])
    if (!isMap(section)) return false
    const index = section.items.findIndex(({ key }) => isScalar(key) && key.value === path[1])
    const { key, value } = section.items[index] ?? {}
    const isCommented = (node: Node): boolean => Boolean(node.comment ?? node.commentBefore)
    return (index === 0 && Boolean(section.commentBefore)) || holds(key, isCommented) || holds(value, isCommented)
  }

  /** Writes the changed files, and gives their names. */
  save(): string[] {
    const texts = [...this.changed].map((name) => [name, textOf(this.files.get(name) as SpecFile)] as const)
    for (const [name, text] of texts) writeWhole(this.folder, name, text)
    return [...this.changed].sort()
  }

  private get files(): Map<string, SpecFile> {
    this.parsed ??= new Map(
      this.names.map((name) => {
        const text = readFileSync(join(this.folder, name), 'utf8')
        const documents = [...parseAllDocuments(text.replace(/^\ufeff/, '').replaceAll(/\r\n?/g, '\n'), PARSING)]
        return [name, { text, documents }]
      }),
    )
    return this.parsed
  }

  private find(path: readonly string[]): { name: string; document: Document } | undefined {
    for (const [name, { documents }] of this.files) {
      const document = documents.find((one) => one.hasIn(path))
      if (document) return { name, document }
    }
    return undefined
  }
}

/** A file of nothing but comments has no document. */
function emptyDocument(text: string): Document {
  return text.trim() === '' ? new Document({}, PARSING) : parseDocument(text, PARSING)
}

function holds(tree: unknown, test: (node: Node) => boolean): boolean {
  const nodes: Node[] = []
  if (isNode(tree)) visit(tree, { Node: (_, node) => void nodes.push(node) })
  return nodes.some(test)
}

const holdsAnchor = (tree: unknown): boolean => holds(tree, (node) => Boolean(node.anchor))

/** A short list or map goes on one line. */
function nodeOf(document: Document, value: unknown): Node {
  const node = document.createNode(value, { aliasDuplicateObjects: false })
  const lay = (part: unknown, data: unknown): void => {
    if (!isNode(part) || !('items' in part)) return
    const children = Object.values(data as object)
    const isFlat = children.every((child) => typeof child !== 'object' || child === null)
    const text = isFlat || children.length < 5 ? JSON.stringify(data) : undefined
    const most = isFlat && Array.isArray(data) ? Number.POSITIVE_INFINITY : MAX_FLOW_LENGTH
    if (text && text.length <= most && !text.includes('\\n')) part.flow = true
    else if (isMap(part) && isObject(data)) for (const { key, value } of part.items) lay(value, data[String(key)])
    else for (const [index, item] of part.items.entries()) lay(item, children[index])
  }
  lay(node, value)
  return node
}

/** As in `{ scopes: [read] }`. The library has one setting for both kinds of bracket. */
function padAsPeopleDo(node: YAMLMap | YAMLSeq): void {
  const write = node.toString.bind(node)
  const flowCollectionPadding = isMap(node) ? ' ' : ''
  node.toString = (context, ...rest) => write(context && { ...context, flowCollectionPadding }, ...rest)
}

/** With the line ends and the mark that the file had. */
function textOf({ text, documents }: SpecFile): string {
  for (const document of documents) visit(document, { Collection: (_, node) => padAsPeopleDo(node) })
  const written = documents.map((document) => document.toString({ lineWidth: 0 })).join('')
  if (text === '') return `${FIRST_LINE}\n${written}`
  return (
    (text.startsWith('\ufeff') ? '\ufeff' : '') + (text.includes('\r\n') ? written.replaceAll('\n', '\r\n') : written)
  )
}

/** An import that is cut short leaves no half of a file. */
export function writeWhole(folder: string, name: string, text: string): void {
  mkdirSync(folder, { recursive: true })
  writeFileSync(join(folder, `.${name}.new`), text)
  renameSync(join(folder, `.${name}.new`), join(folder, name))
}
