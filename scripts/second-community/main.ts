// A second implementation of the community contract, in memory, written from the kit's pages alone.
// It shares no code with Lintel, so the kit passing it shows that the contract is enough to build from.
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { Command } from 'commander'
import { loadContract } from './contract.js'
import { Fixtures } from './fixtures.js'
import { listener } from './http.js'

const options = new Command('second-community')
  .description('Serves the community contract on 127.0.0.1 at PORT, with fixtures for LINTEL_FIXTURES_TOKEN.')
  .requiredOption('--contract <file>', 'the community contract')
  .option('--overlay <file>', 'other numbers for its limits, such as short windows')
  .parse()
  .opts<{ contract: string; overlay?: string }>()

const contract = loadContract(options.contract, options.overlay)
const fixtures = new Fixtures(Object.keys(contract.scopes), process.env.LINTEL_FIXTURES_TOKEN)
const server = createServer(listener(contract, fixtures))

server.listen(Number(process.env.PORT ?? 0), '127.0.0.1', () => {
  const { port } = server.address() as AddressInfo
  console.log(JSON.stringify({ url: `http://127.0.0.1:${port}/mcp` }))
})

process.once('SIGTERM', () => {
  server.close()
  server.closeAllConnections()
})
