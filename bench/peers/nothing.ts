// Parses nothing and answers every packet alike, so what limits its rate is the load generator.
import { createServer } from 'node:net'
import { echo } from './shared.js'

const body = JSON.stringify({ jsonrpc: '2.0', id: 1, result: echo({ text: 'Hello' }) })
const reply = Buffer.from(
  `HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: ${body.length}\r\n\r\n${body}`,
)

createServer({ noDelay: true }, (socket) => {
  socket.on('data', () => socket.write(reply)).on('error', () => {})
}).listen(Number(process.env.PORT), '127.0.0.1')
