import { setImmediate as nextTurn } from 'node:timers/promises'
import { tooOften } from '../pages/problem.js'

interface Line {
  last: Promise<unknown>
  length: number
}

export const MOST_IN_LINE = 20

/** Builds an account's pages one at a time, so that however many it asks for, they take one connection. */
export class PageTurns {
  private readonly lines = new Map<string, Line>()

  async take<Result>(accountId: string, work: () => Promise<Result>): Promise<Result> {
    const { lines } = this
    const line = lines.get(accountId) ?? { last: Promise.resolve(), length: 0 }
    if (line.length >= MOST_IN_LINE) throw tooOften(1)
    lines.set(accountId, line)
    line.length++
    // The embedded database answers without I/O, so every page that was asked for would be built before a call is read.
    const result = line.last.then(() => nextTurn()).then(work)
    line.last = result.catch(() => {})
    try {
      return await result
    } finally {
      if (--line.length === 0) lines.delete(accountId)
    }
  }
}
