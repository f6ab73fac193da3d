import { inSeconds, millisecondsOf } from '../config/units.js'
import { defineCheck } from '../run/check.js'
import type { Run } from '../run/run.js'
import { demand, demandStatus, Failure, Skip } from '../verdict.js'
import type { Reply } from '../wire/http.js'
import { isToolError, request, succeeded, toolCall } from '../wire/messages.js'

const A_MINUTE = 60_000
/** A server may count `recheck` from when its key store answered, and not from when it asked. */
const LOOK_UP_TIME = 1000

function lacking(hook: string): Skip {
  return new Skip(`Needs hooks.${hook} in a target file.`, 'hook').among('Needs hooks in a target file.')
}

/** Asks until `done`, or until a request that was sent after the deadline has been answered. */
async function poll(
  run: Run,
  wait: { limit: number; reason: string },
  ask: () => Promise<Reply>,
  done: (reply: Reply) => boolean,
): Promise<Reply> {
  const deadline = performance.now() + wait.limit
  for (let pause = 200; ; pause = Math.min(pause * 2, 10_000)) {
    const reply = await ask()
    if (done(reply) || reply.sentAt >= deadline) return reply
    await run.progress.wait(Math.min(pause, deadline - performance.now() + 5), wait.reason)
  }
}

export const revocationCheck = defineCheck(
  {
    id: 'auth.revocation',
    rule: 'A key in use gets 401 within auth.recheck of being revoked, or else within a minute.',
    needs: 'hooks.revoke',
  },
  async (run) => {
    const { revoke } = run.target.hooks
    if (!revoke && run.target.isBorrowed) throw new Skip('Needs a revocable key in the set of fixtures.', 'key')
    if (!revoke) throw lacking('revoke')
    const key = { ...run.target.key, token: revoke.token, label: 'to-revoke' }
    for (const url of run.target.urls) {
      const before = await run.send({ key, url })
      if (succeeded(before)) continue
      if (run.target.isBorrowed) throw new Failure('a result for the revocable key of the fixtures', before)
      throw new Skip('Needs a live key in hooks.revoke.token.', 'hook', before)
    }
    await run.setting.hooks.run('revoke', revoke.command)
    const revokedAt = performance.now()
    const { recheck } = run.contract.auth
    const promised = recheck ? millisecondsOf(recheck) + LOOK_UP_TIME : A_MINUTE
    const within = revoke.within ? millisecondsOf(revoke.within) : promised
    for (const url of run.target.urls) {
      const wait = { limit: revokedAt + within - performance.now(), reason: 'the revoked key to be refused' }
      const ask = (): Promise<Reply> => run.send({ key, url })
      const reply = await poll(run, wait, ask, ({ status }) => status !== 200)
      demandStatus(reply, 401, `within ${inSeconds(within)} of revocation`)
    }
    return `Refused after ${inSeconds(performance.now() - revokedAt)}.`
  },
)

export const outageCheck = defineCheck(
  {
    id: 'door.outage',
    rule: 'While the store is down, a valid key gets 503 and never 401. Afterwards it works again.',
    needs: 'hooks.outage',
  },
  async (run) => {
    const { outage } = run.target.hooks
    const { hooks } = run.setting
    if (!outage) throw lacking('outage')
    const tool = run.tools.find((tool) => run.permissions.isPlainRead(tool))
    // The list of tools may not need the store at all.
    const ask = async (): Promise<Reply> => {
      const listing = await run.send({ body: request('tools/list'), awaitsOutage: true })
      return tool && succeeded(listing)
        ? run.send({ body: toolCall(tool.name, tool.example), awaitsOutage: true })
        : listing
    }
    hooks.owe('outage.stop', outage.stop)
    try {
      await hooks.run('outage.start', outage.start)
      // A server may go on from its cache for as long as a revocation may take.
      const wait = { limit: A_MINUTE, reason: 'the outage to show' }
      const reply = await poll(run, wait, ask, (reply) => !succeeded(reply) && !isToolError(reply))
      demandStatus(reply, 503, 'for a valid key during the outage')
    } finally {
      await hooks.settle('outage.stop')
      const wait = { limit: A_MINUTE, reason: 'the server to recover' }
      for (const url of run.target.urls) {
        const after = await poll(run, wait, () => run.send({ url, awaitsOutage: true }), succeeded)
        demand(succeeded(after), 'a result within a minute of the end of the outage', after)
      }
    }
  },
)
