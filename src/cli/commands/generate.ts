import { join } from 'node:path'
import type { Command } from 'commander'
import { type Diagnostic, formatWarning, SpecError } from '../../compiler/diagnostics.js'
import type { Generated } from '../../compiler/generate.js'
import { holdsOutput } from '../../compiler/output-folder.js'
import { counted } from '../../compiler/words.js'
import { boundHeapForCompiling } from '../heap.js'
import type { CommonOptions } from '../options.js'
import { foldersIn } from '../project.js'

interface Options extends CommonOptions {
  check?: boolean
}

interface Outcome extends Generated {
  /** Folders of generated/ whose spec is gone. They are reported and never removed, since code may still import them. */
  abandoned: string[]
  diagnostics: Diagnostic[]
  warnings: Diagnostic[]
}

export function registerGenerate(program: Command): void {
  program
    .command('generate')
    .description('compile spec/NAME into generated/NAME')
    .option('--check', 'write nothing; fail if the output is stale or orphaned')
    .option('--service <name>', 'the folder under spec/ (default: every one)')
    .option('--json', 'print the result as JSON')
    .action(async (_options: Options, command: Command) => {
      boundHeapForCompiling()
      const options = command.optsWithGlobals<Options>()
      const outcome = await generateAll(process.cwd(), options)
      const leftOver = outcome.stale.length + outcome.orphaned.length + outcome.abandoned.length
      const ok = outcome.diagnostics.length === 0 && !(options.check && leftOver > 0)
      if (options.json) console.log(JSON.stringify({ ok, ...outcome }, null, 2))
      else printOutcome(outcome, options)
      if (!ok) process.exitCode = 1
    })
}

async function generateAll(root: string, { service, check }: Options): Promise<Outcome> {
  const specs = foldersIn(join(root, 'spec'))
  const outcome: Outcome = { written: [], stale: [], orphaned: [], abandoned: [], diagnostics: [], warnings: [] }
  if (service === undefined) {
    const gone = foldersIn(join(root, 'generated')).filter((name) => !specs.includes(name))
    outcome.abandoned = gone
      .filter((name) => holdsOutput(join(root, 'generated', name)))
      .map((name) => `generated/${name}`)
  }
  const names = specs.filter((name) => name === (service ?? name))
  if (names.length === 0) {
    const fix =
      specs.length > 0
        ? `The services here are ${specs.join(', ')}.`
        : 'Run this where spec/NAME is, or start with `lintel init`.'
    const message = `There is no spec${service === undefined ? '' : ` named ${service}`}. ${fix}`
    return { ...outcome, diagnostics: [{ file: 'spec', line: 1, column: 1, code: 'unreadable', message }] }
  }

  const { generate } = await import('../../compiler/generate.js')
  for (const name of names) {
    try {
      const result = await generate(root, name, { check, warn: (warning) => outcome.warnings.push(warning) })
      for (const key of ['written', 'stale', 'orphaned'] as const) outcome[key].push(...result[key])
    } catch (error) {
      if (!(error instanceof SpecError)) throw error
      outcome.diagnostics.push(...error.diagnostics)
    }
  }
  return outcome
}

function printOutcome(
  { written, stale, orphaned, abandoned, diagnostics, warnings }: Outcome,
  { check }: Options,
): void {
  for (const file of written) console.log(`wrote ${file}`)
  for (const file of stale) console.error(`${file} is stale`)
  for (const file of orphaned) {
    if (check) console.error(`${file} is orphaned`)
    else console.log(`removed ${file}`)
  }
  for (const folder of abandoned)
    console.error(`${folder} is orphaned: its spec is gone. Delete the files that Lintel wrote there.`)
  if (check && stale.length + orphaned.length > 0) console.error('Run `lintel generate`, and commit the result.')
  for (const warning of warnings) console.error(formatWarning(warning))
  if (diagnostics.length > 0)
    console.error(`${new SpecError(diagnostics).message}\n\n${counted(diagnostics.length, 'mistake')}.`)
  if ([written, stale, orphaned, abandoned, diagnostics].every(({ length }) => length === 0))
    console.log('The generated output is up to date.')
}
