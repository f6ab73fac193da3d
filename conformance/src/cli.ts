import { Command, CommanderError } from 'commander'
import { runChecks } from './checks/index.js'
import { removeReportsNamedIn, typedOptions } from './commands/command-line.js'
import { type InitOptions, init } from './commands/init.js'
import { registerLoad } from './commands/load.js'
import { prefixes, wholeNumber, withReportOptions, withTargetOptions } from './commands/options.js'
import type { Proof, ProveOptions } from './commands/proof.js'
import { COULD_NOT_RUN, prove } from './commands/prove.js'
import type { Io } from './io.js'
import { kitInfo } from './package-info.js'
import { allChecks, checksPage } from './reports/check-list.js'
import { isGithub, withoutCommands } from './reports/github.js'
import { Secrets } from './secrets.js'
import { printable } from './wire/evidence.js'

function list({ json, markdown }: { json?: boolean; markdown?: boolean }): string {
  if (markdown) return checksPage()
  if (json) return JSON.stringify(allChecks(), null, 2)
  return allChecks()
    .map(({ id, rule }) => `${id.padEnd(28)}${rule}`)
    .join('\n')
}

/** Runs one command line, and gives its exit code. */
export async function cli(argv: string[], rawIo: Io): Promise<number> {
  const secrets = new Secrets()
  const inert = isGithub(rawIo.env) ? withoutCommands : (text: string): string => text
  const io: Io = {
    ...rawIo,
    out: (text) => rawIo.out(inert(text)),
    err: (text) => rawIo.err(inert(secrets.mask(text))),
    command: rawIo.out,
  }
  let exitCode = 0
  const proveOnce = async (proof: Proof): Promise<void> => {
    exitCode = await prove(proof, typedOptions(argv, proof.given), io, secrets)
  }
  const program = new Command(kitInfo.name)
    .description('Proves that a remote MCP server keeps its contract.')
    .version(kitInfo.version)
    .configureOutput({ writeOut: (text) => io.out(text.trimEnd()), writeErr: (text) => io.err(text.trimEnd()) })
    .exitOverride()

  withReportOptions(program.command('run').description('run the checks against a server'))
    .option('--only <prefixes>', 'only the checks whose id starts so', prefixes)
    .option('--seed <number>', 'repeat the generated inputs of an earlier run', wholeNumber(-(2 ** 53), 2 ** 53))
    .action(async (given: string, options: ProveOptions) => {
      const repeating: Proof['repeating'] = (ids, seed) => ['run', '--only', ids.join(','), '--seed', String(seed)]
      await proveOnce({ given, checks: runChecks, options, repeating, isQuick: true })
    })
  registerLoad(program, proveOnce)
  withTargetOptions(program.command('init').description('draft a contract and a target from a server'))
    .argument('<url>', 'the MCP endpoint, with any keys in MCP_KEY and MCP_OTHER_KEY')
    .option('--dir <folder>', 'where to write them', '.')
    .action((url: string, options: InitOptions) => init(url, options, io, secrets))
  program
    .command('list')
    .description('print every check')
    .option('--json', 'as JSON')
    .option('--markdown', 'as a page')
    .action((options: Parameters<typeof list>[0]) => io.out(list(options)))

  try {
    removeReportsNamedIn(argv)
    await program.parseAsync(argv, { from: 'user' })
    return exitCode
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : COULD_NOT_RUN
    io.err(io.signal.aborted ? 'Stopped.' : printable(secrets.mask((error as Error).message)))
    return COULD_NOT_RUN
  }
}
