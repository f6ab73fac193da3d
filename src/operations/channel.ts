import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { readFile, rename, rm, writeFile } from 'node:fs/promises'
import { createServer, type IncomingMessage, request } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { json, text } from 'node:stream/consumers'
import { LintelError } from '../store/errors.js'
import { hashToken } from '../store/tokens.js'
import { readCall, writeCall } from './call-text.js'
import { type OperationCall, type Operations, perform } from './operations.js'

// Only one process can open the embedded database, so commands reach it through the server that has it. The channel is
// a loopback port whose secret only the directory's owner can read: a Unix socket's path would often be too long.

interface Address {
  port: number
  secret: string
}

type Answer = { result?: unknown; error?: { code?: LintelError['code']; message: string } }

const addressFile = (directory: string): string => join(directory, 'channel.json')

async function answer(operations: Operations, incoming: IncomingMessage): Promise<Answer> {
  try {
    return { result: await perform(operations, readCall(await text(incoming))) }
  } catch (error) {
    return { error: { code: error instanceof LintelError ? error.code : undefined, message: (error as Error).message } }
  }
}

/** Returns the function that closes the channel. */
export async function openChannel(directory: string, operations: Operations): Promise<() => Promise<void>> {
  const secret = randomBytes(32).toString('hex')
  const server = createServer(async (incoming, response) => {
    if (hashToken(incoming.headers.authorization ?? '') !== hashToken(secret)) response.writeHead(401).end()
    else response.end(JSON.stringify(await answer(operations, incoming)))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')

  const address: Address = { port: (server.address() as AddressInfo).port, secret }
  const file = addressFile(directory)
  await writeFile(`${file}.draft`, JSON.stringify(address), { mode: 0o600 })
  await rename(`${file}.draft`, file)
  return async () => {
    await removeChannel(directory)
    await new Promise((resolve) => server.close(resolve))
  }
}

/** For whoever takes the directory's lock: a killed server leaves its address behind. */
export function removeChannel(directory: string): Promise<void> {
  return rm(addressFile(directory), { force: true })
}

/** Resolves to undefined when no server is listening, in which case nothing was done. */
export async function sendOverChannel(
  directory: string,
  call: OperationCall,
): Promise<{ result: unknown } | undefined> {
  const body = writeCall(call)
  let response: IncomingMessage
  try {
    const { port, secret } = JSON.parse(await readFile(addressFile(directory), 'utf8')) as Address
    const sent = request({ host: '127.0.0.1', port, method: 'POST', agent: false, headers: { authorization: secret } })
    response = (await once(sent.end(body), 'response'))[0]
  } catch (error) {
    if (['ENOENT', 'ECONNREFUSED'].includes(String((error as NodeJS.ErrnoException).code))) return undefined
    throw error
  }
  const { result, error } = (await json(response)) as Answer
  if (error) throw error.code ? new LintelError(error.code, error.message) : new Error(error.message)
  return { result }
}

export function hasChannel(directory: string): boolean {
  return existsSync(addressFile(directory))
}
