import type { Method } from '../protocol/method.js'

export const ping: Method = { era: 'legacy', errandOf: null, answer: () => ({}) }
