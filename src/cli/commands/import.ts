import { type Command, InvalidArgumentError } from 'commander'
import type { Outcome } from '../../compiler/import/apply.js'
import type { ImportOptions } from '../../compiler/import/target.js'
import { LintelError } from '../../store/errors.js'
import { boundHeapForCompiling } from '../heap.js'
import { serviceName } from '../options.js'
import { chooseService, foldersIn } from '../project.js'

interface Flags {
  service?: string
  header?: string[]
  only?: string[]
  tags?: string[]
  check?: boolean
  json?: boolean
}

export function registerImport(program: Command): void {
  const group = program.command('import').description('write a spec from an OpenAPI file or an MCP server')
  importCommand(group, 'openapi <file>', 'import the operations of a Swagger 2.0 or OpenAPI 3 file', async (...given) =>
    (await import('../../compiler/import/openapi/import.js')).importOpenApi(...given),
  )
    .option('--only <operations>', "operationIds, tools' names or 'METHOD /path', with commas between", names)
    .option('--tags <tags>', 'the operations that have one of these tags, with commas between', names)

  const mcp = importCommand(group, 'mcp <url>', 'import the tools of a running MCP server', async (url, options) => {
    const { importMcp } = await import('../../compiler/import/mcp/import.js')
    return importMcp(url, { ...options, as: mcp.opts().as, environment: process.env })
  })
  mcp
    .option('--only <tools>', "tools' names, with commas between", names)
    .option('--as <name=value>', "a placeholder's value while the tools are listed; may be repeated", collect)
}

/** Adds a command with what every importer has. `run` must load its importer, so that no other command pays for it. */
export function importCommand(
  group: Command,
  usage: string,
  description: string,
  run: (source: string, options: ImportOptions) => Promise<Outcome>,
): Command {
  return group
    .command(usage)
    .description(description)
    .option('--service <name>', 'the folder under spec/ (optional where there is one)', serviceName)
    .option('--header <header>', "'NAME: VALUE' to send with every request; may be repeated", collect)
    .option('--check', 'write nothing; fail if the source has drifted from the spec')
    .option('--json', 'print the result as JSON')
    .action(async (source: string, { service, header = [], only = [], tags = [], check, json }: Flags) => {
      boundHeapForCompiling()
      const { parseHeaders } = await import('../../compiler/import/headers.js')
      const { hasFailed, reportAsJson, reportAsText, warningsOf } = await import('../../compiler/import/report.js')
      const options = { root: process.cwd(), headers: parseHeaders(header), selection: { only, tags }, check }
      const outcome = await run(source, { ...options, service: service ?? onlyService() })
      console.log(json ? reportAsJson(outcome) : reportAsText(outcome))
      if (json) for (const warning of warningsOf(outcome)) console.error(warning)
      if (hasFailed(outcome)) process.exitCode = 1
    })
}

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value]

/** A tag may hold spaces, so only commas part them. */
function names(text: string, earlier: string[] = []): string[] {
  const given = text.split(',').flatMap((name) => name.trim() || [])
  if (given.length === 0) throw new InvalidArgumentError('It must name at least one.')
  return [...earlier, ...given]
}

function onlyService(): string {
  if (foldersIn('spec').length > 0) return chooseService(undefined)
  throw new LintelError('setup', 'Name the new service with --service NAME.')
}
