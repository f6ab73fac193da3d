import { copyFileSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { LintelError } from '../../store/errors.js'
import { FILES_FOLDER } from '../built/built.js'
import { type Manifest, readManifest } from '../init/installed.js'
import type { Listed } from './packages.js'
import { isWithin } from './places.js'

export const SERVER = 'server.mjs'
/** How a server.mjs of Lintel's begins. */
export const MARK = '// Built by Lintel'

interface BuiltManifest extends Manifest {
  /** What the last build put here, which the next one may replace. The rest is the user's. */
  lintelBuild?: { packages: string[]; files: string[] }
}

/** The folder that a build writes to. It may hold other files, and none of those is changed. */
export class OutputFolder {
  private readonly before: BuiltManifest | undefined

  constructor(private readonly directory: string) {
    if (existsSync(directory) && !statSync(directory).isDirectory()) {
      throw new LintelError('conflict', `${directory} is a file. Give --out a folder.`)
    }
    this.before = readManifest(directory)?.manifest
    if (this.before && !this.before.lintelBuild) throw this.inTheWay('package.json')
    const server = join(directory, SERVER)
    if (existsSync(server) && !(statSync(server).isFile() && readFileSync(server, 'utf8').startsWith(MARK))) {
      throw this.inTheWay(SERVER)
    }
  }

  /** `copies` has each file's source, by its path in this folder. */
  write(service: string, code: string, packages: Listed[], copies: Map<string, string>): void {
    const earlier = this.before?.lintelBuild?.files ?? []
    const taken = [...copies.keys()].find((path) => !earlier.includes(path) && existsSync(this.at(path)))
    if (taken) throw this.inTheWay(taken)
    try {
      mkdirSync(this.directory, { recursive: true })
      for (const path of earlier) {
        if (isWithin(this.at(FILES_FOLDER), this.at(path))) rmSync(this.at(path), { force: true })
      }
      // Before the copies, so that a build which is cut short leaves none that the next one does not know.
      this.replace('package.json', this.manifestFor(service, packages, [...copies.keys()]))
      for (const [path, source] of copies) {
        mkdirSync(dirname(this.at(path)), { recursive: true })
        copyFileSync(source, this.at(path))
      }
      this.replace(SERVER, code)
    } catch (cause) {
      throw new LintelError('setup', `${this.directory} cannot be written: ${(cause as Error).message}.`, { cause })
    }
  }

  private manifestFor(service: string, packages: Listed[], files: string[]): string {
    const { lintelBuild, dependencies = {}, ...others } = this.before ?? {}
    const added = Object.entries(dependencies).filter(([name]) => !lintelBuild?.packages.includes(name))
    const manifest = {
      name: `${service.toLowerCase()}-server`,
      private: true,
      type: 'module',
      scripts: { start: `node ${SERVER}` },
      ...others,
      dependencies: Object.fromEntries([...added, ...packages.map(({ name, spec }) => [name, spec])]),
      lintelBuild: { packages: packages.map(({ name }) => name), files },
    }
    return `${JSON.stringify(manifest, null, 2)}\n`
  }

  /** Whole or not at all, since a supervisor may start the file at any moment. */
  private replace(path: string, text: string): void {
    const draft = this.at(`${path}.${process.pid}.draft`)
    try {
      writeFileSync(draft, text)
      renameSync(draft, this.at(path))
    } finally {
      rmSync(draft, { force: true })
    }
  }

  private at(path: string): string {
    return join(this.directory, path)
  }

  private inTheWay(path: string): LintelError {
    return new LintelError(
      'conflict',
      `Lintel did not write ${this.at(path)}, and the build would overwrite it. Move it, or give --out another folder.`,
    )
  }
}
