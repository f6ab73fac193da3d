import { counted } from '../config/units.js'
import type { Run } from '../run/run.js'

const CLOSING_TIME = 3000

/** Removes what the run made, does `lastWork`, and ends its sessions. What is left goes into the run's notes. */
export async function tidyUp(run: Run, lastWork?: () => Promise<void>): Promise<void> {
  const { client, progress, notes } = run
  progress.deadline = Math.max(progress.deadline, performance.now()) + CLOSING_TIME
  const left = await run.cleanUp()
  if (left > 0) notes.push(`The run made ${counted(left, 'thing')} that it could not remove.`)
  await lastWork?.()
  await client.sessions.endAll()
  const { refused } = client.sessions
  if (refused > 0) notes.push(`The server did not let the kit end ${counted(refused, 'session')}.`)
  // A signal or the deadline ends the wait, and that is all that can go wrong with it.
  await client.pacer.coolDown().catch(() => undefined)
}

/** A limit may have kept some sessions open past a first look's verdict. They are worth waiting for. */
export async function hangUp({ client, progress }: Run): Promise<void> {
  if (Number.isFinite(progress.deadline)) {
    progress.deadline = Number.POSITIVE_INFINITY
    await client.sessions.endAll()
  }
  const { count } = client.sessions
  if (count > 0) progress.say(`The kit could not end ${counted(count, 'session')}.`)
  client.transport.close()
}
