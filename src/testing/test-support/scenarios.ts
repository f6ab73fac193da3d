import { beforeAll, test } from 'vitest'
import { createTestDatabase, POSTGRES } from '../../test-support/database.js'
import { createTestClient, scenariosOf } from '../index.js'

/** A test for each of a service's scenarios. */
export function testScenarios(service) {
  let client = null
  beforeAll(async () => {
    const database = POSTGRES ? await createTestDatabase(service.definition.folder) : undefined
    client = await createTestClient(service, { databaseUrl: database?.settings.databaseUrl })
    return () => client.close().finally(database?.remove)
  })
  test.each(scenariosOf(service))('%s', (name) => client.runScenario(name))
}
