// What `lintel` and a built server.mjs have in common.
import type { Command } from 'commander'
import { SpecError } from '../compiler/diagnostics.js'
import { LintelError } from '../store/errors.js'
import { registerAccounts } from './commands/accounts.js'
import { registerActivity } from './commands/activity.js'
import { registerAudit } from './commands/audit.js'
import { registerCredits } from './commands/credits.js'
import { registerFixtures } from './commands/fixtures.js'
import { registerKeys } from './commands/keys.js'
import { registerLimits } from './commands/limits.js'
import { registerMigrate } from './commands/migrate.js'
import { registerUsage } from './commands/usage.js'
import { loadEnvFile } from './env-file.js'
import { offerChoices, type ServiceSource } from './options.js'

export function registerOperations(program: Command): void {
  registerMigrate(program)
  registerAccounts(program)
  registerCredits(program)
  registerKeys(program)
  registerLimits(program)
  registerActivity(program)
  registerUsage(program)
  registerAudit(program)
  registerFixtures(program)
}

export async function runProgram(program: Command, source: ServiceSource, args: string[]): Promise<void> {
  offerChoices(program)
  program.hook('preAction', (_program, command) => void command.setOptionValue('source', source))
  try {
    loadEnvFile()
    await program.parseAsync(args, { from: 'user' })
  } catch (error) {
    // Anything else is a fault in Lintel or in the service, and its stack is what helps.
    console.error(error instanceof LintelError || error instanceof SpecError ? error.message : error)
    process.exit(1)
  }
}
