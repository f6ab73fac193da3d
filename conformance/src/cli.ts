import { parseArgs } from 'node:util'
import { Command, CommanderError, InvalidArgumentError } from 'commander'
import { runChecks } from './checks/index.js'
import { loadChecks } from './checks/load.js'
import { type InitOptions, init } from './commands/init.js'
import type { Io } from './commands/io.js'
import { COULD_NOT_RUN, type Proof, type ProveOptions, prove } from './commands/prove.js'
import { millisecondsOf } from './config/units.js'
import { kitInfo } from './package-info.js'
import { allChecks, checksPage } from './reports/check-list.js'
import { printable } from './reports/evidence.js'
import { removeReports } from './reports/files.js'
import { Secrets } from './secrets.js'

function prefixes(text: string, earlier: string[] = []): string[] {
  const given = text
    .split(',')
    .map((prefix) => prefix.trim())
    .filter(Boolean)
  if (given.length === 0) throw new InvalidArgumentError('Name at least one prefix, such as limits.')
  return [...earlier, ...given]
}

function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^-?\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text)
    throw new InvalidArgumentError(`It must be a whole number from ${min} to ${max}.`)
  }
}

/** A bare number is in `unit`. */
function duration(unit: string): (text: string) => number {
  return (text) => {
    const milliseconds = millisecondsOf(/\d$/.test(text) ? text + unit : text)
    if (milliseconds > 0 && milliseconds <= millisecondsOf('1h')) return milliseconds
    throw new InvalidArgumentError('It must be a duration of up to an hour, such as 250ms or 10s.')
  }
}

function withTargetOptions(command: Command): Command {
  return command
    .option('--key-header <name>', 'send keys in this header, and not as bearer tokens')
    .option('--allow-writes', 'call tools that write')
}

function withReportOptions(command: Command): Command {
  return withTargetOptions(command)
    .argument('<target>', 'a target file, or a URL with any keys in MCP_KEY and MCP_OTHER_KEY')
    .option('--contract <file>', "in place of the target's or the published one")
    .option('--json <file>', 'write a JSON report')
    .option('--junit <file>', 'write a JUnit report')
    .option('--html <file>', 'write an HTML report')
    .option('--strict', 'exit 3 on a skip that a key or allow would cure')
    .option('--require <prefixes>', 'exit 3 on any skip under these prefixes', prefixes)
    .option('--known-failures <file>', 'checks that are expected to fail')
}

function list({ json, markdown }: { json?: boolean; markdown?: boolean }): string {
  if (markdown) return checksPage()
  if (json) return JSON.stringify(allChecks(), null, 2)
  return allChecks()
    .map(({ id, rule }) => `${id.padEnd(28)}${rule}`)
    .join('\n')
}

/** Before the options are judged, as a mistake in one must not leave an earlier run's report in place. */
function removeReportsNamedIn(args: string[]): void {
  const file = { type: 'string' } as const
  const options = { json: file, junit: file, html: file, contract: file, 'known-failures': file }
  const { values, positionals } = parseArgs({ args, options, strict: false })
  if (!['run', 'load'].includes(args[0] ?? '') || values.help) return
  const named = Object.fromEntries(Object.entries(values).filter(([, value]) => typeof value === 'string')) as Record<
    string,
    string
  >
  removeReports(named, [...positionals, named.contract, named['known-failures']])
}

/** Runs one command line, and gives its exit code. */
export async function cli(argv: string[], rawIo: Io): Promise<number> {
  const secrets = new Secrets()
  const io = { ...rawIo, err: (text: string) => rawIo.err(secrets.mask(text)) }
  let exitCode = 0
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
      exitCode = await prove({ given, checks: runChecks, options, repeating, isQuick: true }, io, secrets)
    })
  withReportOptions(program.command('load').description('send more than the limits allow, and judge the answers'))
    .option('--duration <time>', 'how long (default: 10s)', duration('s'))
    .option('--connections <number>', 'how many at once', wholeNumber(1, 1000), 16)
    .option('--max-p99 <time>', 'fail when the 99th percentile is slower', duration('ms'))
    .action(
      async (given: string, options: ProveOptions & { duration?: number; connections: number; maxP99?: number }) => {
        const { duration: durationMs = 10_000, connections, maxP99: maxP99Ms } = options
        const own = ['--duration', `${durationMs}ms`, '--connections', String(connections)]
        const repeating: Proof['repeating'] = () => [
          'load',
          ...own,
          ...(maxP99Ms ? ['--max-p99', `${maxP99Ms}ms`] : []),
        ]
        const checks = loadChecks({ durationMs, connections, maxP99Ms })
        exitCode = await prove({ given, checks, options, repeating }, io, secrets)
      },
    )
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
