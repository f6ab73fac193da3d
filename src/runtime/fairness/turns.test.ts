import { setImmediate as nextIteration } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { Turns } from './turns.js'

function block(ms) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms)
}

/** The heavy part comes some promises into the turn, as a handler's does. */
async function heavyCall(turns, order) {
  await turns.take('a')
  for (let step = 0; step < 5; step++) await null
  block(50)
  order.push('a')
}

test('accounts take turns, whoever came first', async () => {
  const turns = new Turns(() => false)
  const order = []
  await Promise.all([...'aaabbc'].map((account) => turns.take(account).then(() => order.push(account))))
  expect(order.join('')).toBe('abcaba')
})

test('a call that needs the event loop a dozen times does not wait a dozen long turns', async () => {
  const turns = new Turns(() => true)
  const order = []
  const heavy = Promise.all(Array.from({ length: 8 }, () => heavyCall(turns, order)))
  for (let trip = 0; trip < 12; trip++) await nextIteration()
  order.push('b')
  await heavy
  expect(order.indexOf('b')).toBeLessThanOrEqual(2)
  expect(order).toHaveLength(9)
})

test('work that is under way goes before new work of its account, and needs no second turn within its first', async () => {
  const turns = new Turns(() => false)
  const order = []
  await Promise.all([
    turns.take('a').then(() => order.push(turns.resume('a') ?? 'new')),
    turns.resume('a').then(() => order.push('resumed')),
  ])
  expect(order).toEqual(['resumed', 'new'])
})

test('an account that is heavy among light ones is found, and they do not rest for it', async () => {
  const turns = new Turns(() => true)
  const order = []
  const heavy = Promise.all(Array.from({ length: 6 }, () => heavyCall(turns, order)))
  const light = async (account) => {
    for (let trip = 0; trip < 12; trip++) await turns.take(account)
    order.push(account)
  }
  await Promise.all([heavy, light('b'), light('c')])
  expect(order.slice(0, 5)).toEqual(expect.arrayContaining(['b', 'c']))
})
