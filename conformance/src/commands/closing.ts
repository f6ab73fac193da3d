import { counted } from '../config/units.js'
import type { Io } from '../io.js'
import type { Run } from '../run/run.js'

const CLOSING_TIME = 3000

/** Removes what the run made, does `lastWork`, and ends its sessions. What is left goes into the run's notes. */
export async function tidyUp(run: Run, io: Io, lastWork?: () => Promise<void>): Promise<void> {
  const { client, progress, notes, target } = run
  progress.deadline = Math.max(progress.deadline, performance.now()) + CLOSING_TIME
  // After a signal it is still worth waiting for a limit, unless a hook is about to remove everything.
  if (io.signal.aborted && io.secondSignal && !target.hooks.teardown) progress.signal = io.secondSignal
  const left = await run.cleanUp()
  // Fixtures take what they made with them.
  if (left.length > 0 && !target.isBorrowed) notes.push(`The run could not remove ${left.join('; ')}.`)
  await lastWork?.()
  await client.sessions.endAll()
  const { refused, count } = client.sessions
  if (refused > 0) notes.push(`The server did not let the kit end ${counted(refused, 'session')}.`)
  if (count > 0) notes.push(`The kit could not end ${counted(count, 'session')} before its verdict.`)
  // A signal or the deadline ends the wait, and that is all that can go wrong with it.
  if (!io.signal.aborted) await client.pacer.coolDown().catch(() => undefined)
}

/** A limit may have kept some sessions open past a first look's verdict. They are worth waiting for. */
export async function hangUp({ client, progress }: Run): Promise<void> {
  const { sessions, transport } = client
  if (Number.isFinite(progress.deadline) && sessions.count > 0) {
    progress.deadline = Number.POSITIVE_INFINITY
    await sessions.endAll()
    progress.say(sessions.count > 0 ? `${counted(sessions.count, 'session')} left open.` : 'The sessions are ended.')
  }
  transport.close()
}
