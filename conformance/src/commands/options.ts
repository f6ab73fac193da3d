import { type Command, InvalidArgumentError } from 'commander'
import { shippedNames } from '../config/shipped.js'
import { millisecondsOf } from '../config/units.js'

export function prefixes(text: string, earlier: string[] = []): string[] {
  const given = text
    .split(',')
    .map((prefix) => prefix.trim())
    .filter(Boolean)
  if (given.length === 0) throw new InvalidArgumentError('Name at least one prefix, such as limits.')
  return [...earlier, ...given]
}

export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^-?\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text)
    throw new InvalidArgumentError(`It must be a whole number from ${min} to ${max}.`)
  }
}

/** A bare number is in `unit`. */
export function duration(unit: string): (text: string) => number {
  return (text) => {
    const milliseconds = millisecondsOf(/\d$/.test(text) ? text + unit : text)
    if (milliseconds > 0 && milliseconds <= millisecondsOf('1h')) return milliseconds
    throw new InvalidArgumentError('It must be a duration of up to an hour, such as 250ms or 10s.')
  }
}

/** As `duration` reads it. */
export function asDuration(milliseconds: number): string {
  const unit = ['m', 's'].find((unit) => milliseconds % millisecondsOf(`1${unit}`) === 0) ?? 'ms'
  return `${milliseconds / millisecondsOf(`1${unit}`)}${unit}`
}

export function withTargetOptions(command: Command): Command {
  return command
    .option('--key-header <name>', 'send keys in this header, and not as bearer tokens')
    .option('--allow-writes', 'call tools that write')
}

export function withReportOptions(command: Command): Command {
  return withTargetOptions(command)
    .argument(
      '<target>',
      'a target file, or a URL with LINTEL_FIXTURES_TOKEN, or any keys in MCP_KEY and MCP_OTHER_KEY',
    )
    .option('--contract <file|name>', `the contract to prove: a file, or ${shippedNames().join(' or ')}`)
    .option('--overlay <file>', "lay a deployment's own limits and http over the contract")
    .option('--wait <time>', 'wait until the server publishes that contract, as after a deploy', duration('s'))
    .option('--json <file>', 'write a JSON report')
    .option('--junit <file>', 'write a JUnit report')
    .option('--html <file>', 'write an HTML report')
    .option('--strict', 'exit 3 on a skip that a key or allow would cure')
    .option('--require <prefixes>', 'exit 3 on any skip under these prefixes', prefixes)
    .option('--known-failures <file>', 'checks that are expected to fail')
}
