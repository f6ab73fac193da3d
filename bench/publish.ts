// Turns the benchmark's JSON into the chart and the tables of docs/performance.md.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { Command } from 'commander'
import { ROOT } from '../scripts/lib/cli.js'
import { chart } from './report/chart.js'
import { tables } from './report/tables.js'
import type { Results } from './results.js'

new Command('npm run bench:publish --')
  .argument('<file>', 'what npm run bench -- --json wrote')
  .option('--chart <file>', 'where the chart goes', join(ROOT, 'docs/images/benchmark.svg'))
  .action((file: string, options: { chart: string }) => {
    const results: Results = JSON.parse(readFileSync(file, 'utf8'))
    // A run of other rows alone leaves the chart as it is.
    if (results.rows.echo) {
      mkdirSync(dirname(options.chart), { recursive: true })
      writeFileSync(options.chart, chart(results))
    }
    console.log(tables(results))
  })
  .parse()
