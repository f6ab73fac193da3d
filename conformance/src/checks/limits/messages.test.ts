import { expect, test } from 'vitest'
import { calls, warped } from '../../test-support/limited.js'
import { runOnNotes } from '../../test-support/notes-run.js'
import { inTimeWarp } from '../../test-support/time-warp.js'

const bucket = { algorithm: 'bucket', max: 4, burst: 8 }

test.for([
  warped('limits.not-too-loose', 'a burst of 8 and a refill of 4 per 1m', bucket, { burst: 9 }),
  warped('limits.refill', 'a refill of 4 per 1m', bucket, { max: 8 }),
  warped('limits.refill', 'is charged for refused calls', bucket, { fault: 'counts-refusals' }),
  warped(
    'isolation.foreign-id',
    'the RateLimit header is absent',
    { ...calls, max: 200 },
    { fault: 'no-headers-for-foreign-ids' },
  ),
])('a failure of $check says $name', async ({ check, name, warpedFrom, contract, enforced, fault }) => {
  const { report } = await inTimeWarp(warpedFrom, () =>
    runOnNotes({ contract, enforced, fault, args: ['--only', check] }),
  )
  const { expected, received } = report.checks.find(({ status }) => status === 'failed')
  expect(`${expected} ${received}`).toContain(name)
})
