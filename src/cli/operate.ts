import type { AllOperations } from '../operations/operations.js'
import type { Service } from '../runtime/service.js'
import type { CommonOptions } from './options.js'
import { print } from './output.js'
import { chooseService, loadService } from './project.js'

/** Runs an operation on the chosen service's database, whether or not its server is running, and prints the result. */
export async function operate<Result>(
  options: CommonOptions,
  operation: (operations: AllOperations, service: Service) => Promise<Result>,
  forPeople: (result: Result) => string,
): Promise<void> {
  const service = await loadService(chooseService(options.service))
  const { connectAll } = await import('../operations/connect.js')
  const connection = connectAll(service)
  try {
    print(await operation(connection, service), options, forPeople)
  } finally {
    await connection.close()
  }
  exitOnceWritten()
}

/** The service's own module may hold a pool or a timer open, which would keep a finished command alive. */
function exitOnceWritten(): void {
  process.stdout.write('', () => process.exit())
}
