import type { Command } from 'commander'
import { operate } from '../operate.js'
import { type CommonOptions, serviceCommand } from '../options.js'

export function registerMigrate(program: Command): void {
  serviceCommand(program, 'migrate', "apply Lintel's and the service's pending migrations").action(
    (options: CommonOptions) =>
      operate(
        options,
        async (lintel) => ({ applied: await lintel.migrations.apply() }),
        ({ applied }) => applied.map((name) => `applied ${name}`).join('\n') || 'The database is up to date.',
      ),
  )
}
