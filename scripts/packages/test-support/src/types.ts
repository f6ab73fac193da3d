// Only type-checked. A type that failed to resolve would be `any`, and the expected errors would not come.
import { connect, serve } from 'lintel'
import { createTestClient } from 'lintel/testing'
import service from './services/sums/index.js'

const agent = await (await createTestClient(service)).agent()
export const sum: number = (await agent.call('add', { a: 1, b: 2 })).sum
// @ts-expect-error a must be a number
await agent.call('add', { a: 'one', b: 2 })
// @ts-expect-error a port is a number
await serve(service, { port: 'any' })
// @ts-expect-error credits are a number
await connect(service).accounts.create('ann', { credits: 'many' })
