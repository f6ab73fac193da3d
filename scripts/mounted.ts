// Serves a service inside another framework's app, under a path. It stands in for `lintel serve --json`.
import { createServer } from 'node:http'
import { parseArgs } from 'node:util'
import { loadForServing } from '../src/cli/load-for-serving.js'
import { createLintel } from '../src/index.js'
import { listen } from '../src/server/listen.js'
import { HOSTS, MOUNT_PATH } from './lib/hosts.js'

const { values } = parseArgs({
  options: { host: { type: 'string' }, service: { type: 'string' }, overlay: { type: 'string' } },
})
const service = await loadForServing(values)
const server = createServer()
const origin = `http://127.0.0.1:${await listen(server, 0, '127.0.0.1', 'PORT')}`
const lintel = await createLintel(service, { publicUrl: process.env.LINTEL_PUBLIC_URL ?? origin + MOUNT_PATH })
server.on('request', await HOSTS[values.host as keyof typeof HOSTS](lintel))

process.on('SIGTERM', () => lintel.close().then(() => process.exit()))
console.log(JSON.stringify({ service: service.definition.name, url: `${origin}${MOUNT_PATH}/mcp` }))
