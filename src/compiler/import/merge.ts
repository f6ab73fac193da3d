// Brings a source's tools, schemas and resources into the spec's files.
import { isDeepStrictEqual } from 'node:util'
import { showPath } from '../diagnostics.js'
import { filterEntries, isObject, type JsonObject, own, plainCopy, valuesAt } from '../json.js'
import type { Entries, Matched } from './match.js'
import type { Entry } from './record.js'
import { usedSchemas } from './references.js'
import { sharedNameIn } from './schema/example.js'
import { entriesOf, type Target } from './target.js'
import { updatesOf } from './three-way.js'

type Section = keyof Entries

export class Merge {
  /** The spec as it is after the changes so far. */
  readonly data: JsonObject
  /** The places where the source has changed and the author's edit was kept. */
  readonly conflicts: string[] = []
  private readonly homes = new Map<Section, string>()

  constructor(
    private readonly target: Target,
    private readonly matched: Matched,
  ) {
    this.data = { tools: {}, schemas: {}, resources: {}, ...plainCopy(target.files.data) }
  }

  /** Gives what the record must hold from now on. */
  run(): Entries {
    const { before, now } = this.matched
    for (const [key, entry] of Object.entries(now.tools)) this.bringIn('tools', key, entry, !own(before.tools, key))
    for (const section of ['resources', 'schemas'] as const) {
      for (const [key, entry] of Object.entries(now[section])) this.bringIn(section, key, entry, false)
    }
    const tools = this.removeGone('tools', (name) => this.isNamedOutside('tools', name))

    const resources = new Set(
      Object.values(entriesOf(this.data, 'tools')).flatMap(({ ids }) => Object.values(ids ?? {})),
    )
    this.addNeeded('resources', resources)
    const keptResources = this.removeGone('resources', (name) => resources.has(name))
    const offered = Object.fromEntries(Object.values(now.schemas).map(({ name, value }) => [name, value]))
    const mine = entriesOf(this.data, 'schemas')
    const imported = new Set(
      Object.values(before.schemas)
        .filter((one) => this.isUnedited('schemas', one))
        .map(({ name }) => name),
    )
    const authors = filterEntries(mine, (_, name) => !imported.has(name))
    const schemas = usedSchemas([this.data.tools, authors], { ...offered, ...mine })
    this.addNeeded('schemas', schemas)
    return { tools, resources: keptResources, schemas: this.removeGone('schemas', (name) => schemas.has(name)) }
  }

  private bringIn(section: Section, key: string, entry: Entry, isWanted: boolean): void {
    const [mine] = valuesAt(this.target.files.data, [section, entry.name])
    const base = own<Entry>(this.matched.before[section], key)
    if (!mine && isWanted) this.add(section, entry)
    if (!mine || !base) return
    for (const { path, value, isConflict } of updatesOf(base.value, mine, entry.value, [section, entry.name])) {
      const losesEdit = this.leadsToEdit(valuesAt(base.value, path.slice(2))[0], path)
      if (isConflict || losesEdit || !this.change(path, value)) this.conflicts.push(showPath(path))
    }
  }

  /** To point a reference elsewhere would undo what the author has done to its schema, such as hiding a field. */
  private leadsToEdit(reference: unknown, path: readonly string[]): boolean {
    if (path.at(-1) !== '$ref' || typeof reference !== 'string') return false
    const entry = Object.values(this.matched.before.schemas).find(({ name }) => name === sharedNameIn(reference))
    return entry !== undefined && !this.isUnedited('schemas', entry)
  }

  private addNeeded(section: Section, needed: ReadonlySet<unknown>): void {
    const mine = entriesOf(this.data, section)
    for (const entry of Object.values(this.matched.now[section])) {
      if (needed.has(entry.name) && !own(mine, entry.name)) this.add(section, entry)
    }
  }

  /** What the source no longer has goes, unless the author has touched it or the spec still needs it. */
  private removeGone<Name extends Section>(section: Name, isNeeded: (name: string) => boolean): Entries[Name] {
    const { before, now } = this.matched
    const kept = filterEntries<Entry>(before[section], (entry, key) => {
      if (own<Entry>(now[section], key) || valuesAt(this.data, [section, entry.name]).length === 0) return false
      const canGo =
        !isNeeded(entry.name) && this.isUnedited(section, entry) && !this.target.files.hasComment([section, entry.name])
      return !(canGo && this.change([section, entry.name], undefined))
    })
    return { ...now[section], ...kept } as Entries[Name]
  }

  private isUnedited(section: Section, { name, value }: Entry): boolean {
    return isDeepStrictEqual(valuesAt(this.target.files.data, [section, name])[0], value)
  }

  /** Limits, scenarios and resources may name a tool. An imported resource that is going with it does not count. */
  private isNamedOutside(section: Section, name: string): boolean {
    const { before, now } = this.matched
    const going = Object.entries(before.resources)
      .filter(([key, entry]) => !own(now.resources, key) && this.isUnedited('resources', entry))
      .map(([, entry]) => entry.name)
    const resources = filterEntries(entriesOf(this.data, 'resources'), (_, one) => !going.includes(one))
    const { [section]: _own, schemas: _schemas, ...rest } = this.data
    return JSON.stringify({ ...rest, resources }).includes(JSON.stringify(name))
  }

  private add(section: Section, { name, value }: Entry): void {
    this.target.files.add(this.homeOf(section), [section, name], value)
    this.data[section] = Object.assign(this.data[section] ?? {}, { [name]: value })
  }

  private change(path: string[], value: unknown): boolean {
    const [parent] = valuesAt(this.data, path.slice(0, -1))
    if (!isObject(parent) || !this.target.files.change(path, value)) return false
    if (value === undefined) delete parent[path.at(-1) as string]
    else parent[path.at(-1) as string] = value
    return true
  }

  /** Beside the others of this source. At first that is a new file, so that the author's stay as they are. */
  private homeOf(section: Section): string {
    const { files, upstream } = this.target
    const choose = (): string => {
      if (files.isNew) return section === 'resources' ? 'server.yaml' : `${section}.yaml`
      const homes = Object.values(this.matched.before[section]).flatMap(
        ({ name }) => files.fileOf([section, name]) ?? [],
      )
      const count = (file: string): number => homes.filter((one) => one === file).length
      const usual = section === 'resources' ? files.fileOf(['upstreams', upstream]) : undefined
      return [...new Set(homes)].sort((a, b) => count(b) - count(a))[0] ?? usual ?? `${upstream}-${section}.yaml`
    }
    if (!this.homes.has(section)) this.homes.set(section, choose())
    return this.homes.get(section) as string
  }
}
