import { once } from 'node:events'
import { connect } from 'node:net'
import { join } from 'node:path'
import { freePort } from '../lib/ports.js'
import { eventually } from '../lib/wait.js'
import { type Started, start } from './processes.js'
import { STACKS, type Stack } from './stack.js'

export const SERVERS = join(STACKS, 'servers')
const HOST = '127.0.0.1'
const START_PATIENCE_MS = 30_000

export interface Server extends Started {
  url: string
}

async function isListening(port: number): Promise<boolean> {
  const socket = connect(port, HOST)
  try {
    await once(socket, 'connect')
    return true
  } catch {
    return false
  } finally {
    socket.destroy()
  }
}

/** Each use gets a fresh server, with no notes, sessions or spent budget. */
export async function withServer<T>({ name }: Pick<Stack, 'name'>, use: (server: Server) => Promise<T>): Promise<T> {
  const port = await freePort()
  const server = start(process.execPath, [join(SERVERS, `${name}.mjs`)], { PORT: String(port) })
  try {
    const settled = await eventually(() => !server.isRunning() || isListening(port), START_PATIENCE_MS)
    if (!settled || !server.isRunning()) throw new Error(`The server did not start.\n${server.output()}`)
    return await use({ ...server, url: `http://${HOST}:${port}/mcp` })
  } finally {
    server.kill()
    await server.ended
  }
}
