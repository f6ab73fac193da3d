import { randomUUID } from 'node:crypto'
import { notes } from './notes.js'

/** The notes service with a key store of its own. `inspect` shows the handler's context, or throws what it is told to. */
export function notesWithOwnKeys(auth = {}) {
  const answers = new Map()
  const asked = []
  const inspect = ({ script: [step] }, { account, user, key, credential, anonymous }) => {
    if (step === 'leak') throw new Error(`GET /things?key=${encodeURIComponent(credential)} failed for ${credential}`)
    return JSON.stringify({ account, user, key, credential, anonymous })
  }
  const service = {
    ...notes,
    definition: { ...notes.definition, auth: { ...notes.definition.auth, ...auth } },
    handlers: {
      ...notes.handlers,
      tools: { ...notes.handlers.tools, inspect },
      authenticate(token, context) {
        asked.push(token)
        const answer = answers.get(token)
        return typeof answer === 'function' ? answer(context) : answer
      },
    },
  }
  return {
    service,
    answers,
    timesAsked: (token) => asked.filter((other) => other === token).length,
    asked,
    /** A new token, of a new account unless the answer names one. */
    issue(answer = {}) {
      const token = `team/${randomUUID()}`
      const usual = { account: { externalId: `org-${randomUUID()}` }, key: 'key-1' }
      answers.set(token, typeof answer === 'function' ? answer : { ...usual, ...answer })
      return token
    },
  }
}

export const contextOf = async (caller, headers) => JSON.parse((await caller.call('inspect', {}, headers)).sentence)
