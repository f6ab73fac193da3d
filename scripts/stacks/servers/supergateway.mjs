// supergateway --stateful, which starts the official "everything" server once for each session. It has no keys.
import { Server } from 'node:net'
import { HOST, PORT } from './common/address.mjs'
import { runCommand, stdioCommand } from './common/gateway.mjs'

// It has no option for the address, and would listen on every interface.
const { listen } = Server.prototype
Server.prototype.listen = function (port, listening) {
  return listen.call(this, port, HOST, listening)
}

const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`

await runCommand('supergateway/dist/index.js', [
  `--stdio=exec ${stdioCommand('everything').map(quoted).join(' ')}`,
  '--outputTransport=streamableHttp',
  '--stateful',
  `--port=${PORT}`,
  '--logLevel=none',
])
