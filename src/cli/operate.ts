import { isObject } from '../definition/json.js'
import { withoutUndefined } from '../operations/input.js'
import type { AllOperations } from '../operations/operations.js'
import type { Service } from '../runtime/service.js'
import type { CommonOptions } from './options.js'
import { print } from './output.js'

/** Works on the chosen service's database, whether or not its server is running, and ends the command. */
export async function withOperations(
  options: CommonOptions,
  work: (operations: AllOperations, service: Service) => Promise<void>,
): Promise<void> {
  const service = await options.source.load(options.service)
  const { connectAll } = await import('../operations/connect.js')
  const connection = connectAll(service)
  const { forwardOperations, perform } = await import('../operations/operations.js')
  // The library refuses some undefined options as mistakes. In a command, that is a flag that was not given.
  const operations = forwardOperations((call) =>
    perform(connection, { ...call, args: call.args.map((one) => (isObject(one) ? withoutUndefined(one) : one)) }),
  )
  try {
    await work(operations, service)
  } finally {
    await connection.close()
  }
  exitOnceWritten()
}

/** Runs one operation and prints its result. */
export function operate<Result>(
  options: CommonOptions,
  operation: (operations: AllOperations, service: Service) => Promise<Result>,
  forPeople: (result: Result) => string,
): Promise<void> {
  return withOperations(options, async (...given) => print(await operation(...given), options, forPeople))
}

/** The service's own module may hold a pool or a timer open, which would keep a finished command alive. */
function exitOnceWritten(): void {
  process.stdout.write('', () => process.exit())
}
