import { once } from 'node:events'
import type { Server } from 'node:http'
import type { AddressInfo } from 'node:net'
import { LintelError } from '../store/errors.js'

/** Resolves to the port, which matters when 0 was asked for. `setting` names the variable that chooses it. */
export async function listen(server: Server, port: number, host: string, setting: string): Promise<number> {
  try {
    await once(server.listen(port, host), 'listening')
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    const reason = code === 'EADDRINUSE' ? `it is in use. Stop what uses it, or set ${setting}` : code
    throw new LintelError('setup', `Cannot listen on ${host} port ${port}: ${reason}.`, { cause: error })
  }
  return (server.address() as AddressInfo).port
}
