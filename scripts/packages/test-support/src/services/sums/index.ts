import { defineService } from '../../../generated/sums/service.js'

export default defineService({ tools: { add: ({ a, b }) => ({ sum: a + b }) } })
