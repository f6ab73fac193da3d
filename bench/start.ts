import type { ServerProcess } from './lib/server-process.js'
import { ROWS, type Row } from './rows.js'

/** From starting a server's process to the answer of its first echo. */
export async function secondsToFirstAnswer(launch: () => Promise<ServerProcess>): Promise<number> {
  const { request, expected } = ROWS.echo as Row
  const startedAt = performance.now()
  const server = await launch()
  const reply = await (await fetch(server.url, { method: 'POST', ...request(0) })).text()
  const seconds = (performance.now() - startedAt) / 1000
  await server.stop()
  if (!reply.includes(expected.text)) throw new Error(`A server's first answer was not as expected: ${reply}`)
  return seconds
}
