#!/usr/bin/env node
import { createRequire } from 'node:module'
import { Command } from 'commander'
import { SpecError } from '../compiler/diagnostics.js'
import { LintelError } from '../store/errors.js'
import { registerAccounts } from './commands/accounts.js'
import { registerAudit } from './commands/audit.js'
import { registerCredits } from './commands/credits.js'
import { registerDiff } from './commands/diff.js'
import { registerFixtures } from './commands/fixtures.js'
import { registerGenerate } from './commands/generate.js'
import { registerInit } from './commands/init.js'
import { registerKeys } from './commands/keys.js'
import { registerMigrate } from './commands/migrate.js'
import { registerServe } from './commands/serve.js'
import { loadEnvFile } from './env-file.js'
import { offerChoices } from './options.js'

const { version, description } = createRequire(import.meta.url)('../../package.json')
const program = new Command('lintel').description(description).version(version)

registerInit(program)
registerGenerate(program)
registerDiff(program)
registerServe(program)
registerMigrate(program)
registerAccounts(program)
registerCredits(program)
registerKeys(program)
registerAudit(program)
registerFixtures(program)
offerChoices(program)

try {
  loadEnvFile()
  await program.parseAsync()
} catch (error) {
  // Anything else is a fault in Lintel or in the service, and its stack is what helps.
  console.error(error instanceof LintelError || error instanceof SpecError ? error.message : error)
  process.exit(1)
}
