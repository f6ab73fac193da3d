import { expect, onTestFinished, test } from 'vitest'
import { lintel } from '../../scripts/lib/cli.js'
import { scratchProject } from '../cli/test-support/watching.js'
import { FORMAT } from '../definition/definition.js'
import { connect, serve } from '../index.js'
import { createTestClient, scenariosOf } from '../testing/index.js'

const REFUSAL = `generated/old has format 1, and this version of Lintel reads format ${FORMAT}. Run "lintel generate".`
/** With nothing else in it, any step that came before the check would fail in its own way. */
const definition = { format: 1, folder: 'old' }

test.each(Object.entries({ serve, connect, createTestClient, scenariosOf }))(
  '%s refuses output of another format, and what is no service',
  async (_, enter) => {
    await expect(async () => enter({ definition })).rejects.toMatchObject({ code: 'setup', message: REFUSAL })
    for (const other of [undefined, {}, { default: { definition } }]) {
      await expect(async () => enter(other)).rejects.toThrow('That is not a service. Pass what defineService returns.')
    }
  },
)

test.each(['serve', 'accounts list'])('lintel %s refuses output of another format', async (command) => {
  const project = scratchProject({
    'spec/old/spec.yaml': 'lintel: 1',
    'generated/old/service.ts': '',
    'src/services/old/index.ts': `export default ${JSON.stringify({ definition })}`,
  })
  onTestFinished(project.remove)
  const { status, stderr } = await lintel(command.split(' '), { cwd: project.root })
  expect([status, stderr]).toEqual([1, expect.stringContaining(REFUSAL)])
})
