import { relative, resolve } from 'node:path'
import type { Command } from 'commander'
import type { Initialised } from '../init/project.js'
import { type CommonOptions, serviceName } from '../options.js'
import { print } from '../output.js'
import { shellQuoted } from '../shell.js'

function forPeople({ directory, written, kept, notes, scripts }: Initialised): string {
  const folder = relative('.', directory)
  const files = new Set(written.map((path) => path.replace(/^(generated\/[^/]+\/).*/, '$1')))
  const steps = [...(folder ? [`cd ${shellQuoted(folder)}`] : []), 'npm install', `npm run ${scripts.dev}`]
  return [
    [...[...files].map((path) => `wrote ${path}`), ...kept.map((path) => `kept your ${path}`)].join('\n'),
    ...notes,
    `Next:\n\n${steps.map((step) => `  ${step}`).join('\n')}`,
  ].join('\n\n')
}

export function registerInit(program: Command): void {
  program
    .command('init')
    .description('write a small working project, overwriting nothing')
    .argument('[dir]', 'the folder, which is made if need be', '.')
    .option('--service <name>', "the service's name (default: notes)", serviceName)
    .option('--json', 'print the result as JSON')
    .action(async (directory: string, options: CommonOptions) => {
      const { initProject } = await import('../init/project.js')
      print(await initProject(resolve(directory), options.service), options, forPeople)
    })
}
