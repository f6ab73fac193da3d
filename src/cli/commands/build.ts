import type { Command } from 'commander'
import type { BuildOptions, BuildResult } from '../build/build.js'
import { boundHeapForCompiling } from '../heap.js'
import { type CommonOptions, commaList, serviceCommand } from '../options.js'
import { print } from '../output.js'
import { chooseService } from '../project.js'
import { shellQuoted } from '../shell.js'

function forPeople({ directory, server, bytes, packages, files, warnings }: BuildResult): string {
  const listed = (lines: string[]): string => lines.map((line) => `  ${line}`).join('\n')
  const paragraphs = [`wrote ${server} (${(bytes / 1e6).toFixed(1)} MB)`]
  if (files.length > 0) paragraphs.push(`The service reads these files, so ship them with it:\n${listed(files)}`)
  if (packages.length > 0) {
    const lines = packages.map(({ name, version, reason }) => `${name} ${version}: ${reason}`)
    paragraphs.push(
      `These packages cannot be bundled, and are listed in its package.json:\n${listed(lines)}`,
      `Run "npm install" in ${directory}, on the kind of machine that will serve.`,
    )
  }
  paragraphs.push(...warnings.map((warning) => `warning: ${warning}`))
  return [...paragraphs, `Start it with: DATABASE_URL=postgres://... node ${shellQuoted(server)}`].join('\n\n')
}

export function registerBuild(program: Command): void {
  serviceCommand(program, 'build', 'write the service as one file that node runs with no node_modules')
    .option('--out <dir>', 'the folder for server.mjs (default: dist/NAME)')
    .option('--overlay <file>', "merge a file over the spec's limits and http")
    .option('--external <packages>', 'also leave these out, to be installed beside it', (text, earlier?: string[]) => [
      ...(earlier ?? []),
      ...commaList(text),
    ])
    .option('--include <path>', 'also copy this file or folder; can be repeated', (path, earlier?: string[]) => [
      ...(earlier ?? []),
      path,
    ])
    .action(async (options: CommonOptions & BuildOptions) => {
      boundHeapForCompiling()
      const name = chooseService(options.service)
      const { buildService } = await import('../build/build.js')
      print(await buildService(name, options), options, forPeople)
    })
}
