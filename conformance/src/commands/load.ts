import type { Command } from 'commander'
import { loadChecks } from '../load/checks.js'
import { duration, wholeNumber, withReportOptions } from './options.js'
import type { Proof, ProveOptions } from './prove.js'

export function registerLoad(program: Command, prove: (proof: Proof) => Promise<void>): void {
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
        await prove({ given, checks, options, repeating })
      },
    )
}
