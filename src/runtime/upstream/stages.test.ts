import { expect, test } from 'vitest'
import { Shares } from '../../store/fairness/shares.js'
import { stagesOver } from './stages.js'

const MIB = 1024 * 1024

test('replies that are being read share the memory among accounts, and give it back', async () => {
  const memory = new Shares(8 * MIB)
  const [fitted, endings] = [[], []]
  const ask = ({ bytes }, _caller, trip) => {
    fitted.push(trip.hold(bytes))
    return new Promise((resolve) => endings.push(resolve))
  }
  const read = (kind, id, bytes) =>
    stagesOver(ask, { rule: { kind } }, false, memory).prepare({ bytes }, { account: { id } })

  const calls = [
    read('reading', 'a', 5 * MIB),
    read('reading', 'a', MIB),
    read('reading', 'a', 100),
    read('acting', 'a', MIB),
    read('reading', 'b', MIB),
  ]
  expect(fitted).toEqual([true, false, true, true, true])
  for (const end of endings) end({ blocks: [] })
  await Promise.all(calls)
  expect(memory.taken).toBe(0)
})
