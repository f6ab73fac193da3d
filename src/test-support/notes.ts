import { afterAll, beforeAll } from 'vitest'
import notes, { probes } from './project/src/services/notes/index.js'
import { startServer } from './server.js'

export { notes, probes }

/** Serves the notes service for the tests of this file or block. The object is filled in before the first. */
export function useNotesServer(options) {
  const server = {}
  beforeAll(async () => Object.assign(server, await startServer(notes, options)) && undefined)
  afterAll(() => server.close?.())
  return server
}

/** Holds handlers at the script step `step` until `open` is called. `reached` resolves when the first gets there. */
export function gate() {
  const name = crypto.randomUUID()
  let open = () => {}
  let arrive = () => {}
  const opened = new Promise((resolve) => {
    open = resolve
  })
  const reached = new Promise((resolve) => {
    arrive = resolve
  })
  probes.gates.set(name, () => {
    arrive()
    return opened
  })
  return { step: `gate:${name}`, reached, open }
}
