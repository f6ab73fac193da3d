import { randomBytes } from 'node:crypto'
import { type Command, InvalidArgumentError, Option } from 'commander'
import type { AllOperations } from '../../operations/operations.js'
import type { Service } from '../../runtime/service.js'
import { LintelError } from '../../store/errors.js'
import { FixtureAccounts, KEY_HOURS } from '../fixtures/accounts.js'
import { fetchContract, makeTarget } from '../fixtures/target.js'
import { operate } from '../operate.js'
import { type CommonOptions, commaList, serviceCommand } from '../options.js'

interface Options extends CommonOptions {
  url?: string[]
  run?: string
  remove?: boolean
  reset?: boolean
}

const HEADER = `# A target for lintel-conformance. It holds live keys: do not commit it.
# They expire after ${KEY_HOURS} hours. "lintel fixtures --reset" renews them, as the teardown hook does after each run.
`

function endpoints(text: string, earlier: string[] = []): string[] {
  const urls = commaList(text).map((given) => {
    const url = URL.parse(given)
    if (!url?.protocol.startsWith('http')) throw new InvalidArgumentError('It must be like http://127.0.0.1:3000/mcp.')
    return url.pathname === '/' ? new URL('mcp', url).href : url.href
  })
  return [...earlier, ...urls]
}

function runName(text: string): string {
  if (/^[\w.-]{1,100}$/.test(text)) return text
  throw new InvalidArgumentError('It must be at most 100 letters, digits, dots and dashes.')
}

async function make(lintel: AllOperations, service: Service, { url: urls = [], run }: Options): Promise<object> {
  const [url] = urls
  if (url === undefined) throw new LintelError('invalid', "Give the server's endpoint with --url.")
  const contract = await fetchContract(url, service.definition)
  const accounts = new FixtureAccounts(lintel, run ?? randomBytes(4).toString('hex'))
  if ((await accounts.list()).length > 0) {
    throw new LintelError(
      'conflict',
      `The run ${run} has fixtures already. Remove them with --remove, or name another.`,
    )
  }
  try {
    return await makeTarget({ lintel, service, contract, accounts, urls })
  } catch (error) {
    await accounts.remove()
    throw error
  }
}

export function registerFixtures(program: Command): void {
  serviceCommand(program, 'fixtures', 'make fresh test accounts and keys, and print a target file for the kit')
    .option('--url <url>', 'the MCP endpoint; repeat it for several instances', endpoints)
    .addOption(
      new Option('--run <name>', 'names this set of fixtures, so that overlapping jobs keep theirs apart')
        .env('LINTEL_RUN_ID')
        .argParser(runName),
    )
    .option('--remove', "delete the run's accounts with all their data; with no run, every fixture account")
    .addOption(new Option('--reset', 'give back what a kit run used up, and renew the keys').conflicts('remove'))
    .action(async (options: Options) => {
      if (!options.remove && !options.reset) {
        const { stringify } = await import('yaml')
        const asYaml = (target: object): string => HEADER + stringify(target, { lineWidth: 0 }).trimEnd()
        return operate(options, (lintel, service) => make(lintel, service, options), asYaml)
      }
      const action = options.remove ? 'remove' : 'reset'
      return operate(
        options,
        async (lintel) => ({ accounts: await new FixtureAccounts(lintel, options.run)[action]() }),
        ({ accounts }) => `Fixture accounts ${options.remove ? 'removed' : 'reset'}: ${accounts}.`,
      )
    })
}
