import { runKit } from './harness.js'
import { notesContract, notesTarget } from './notes-contract.js'
import { startNotesServer } from './notes-server.js'

/** Runs the kit once against a notes server of its own. `contract` and `target` are changes to the usual ones. */
export async function runOnNotes({ fault, enforced, skew, contract: changes, target, ...options } = {}) {
  const contract = notesContract(changes)
  const server = await startNotesServer(contract, { fault, enforced, skew })
  try {
    const usual = notesTarget(server.urls)
    const changed = { ...usual, ...(typeof target === 'function' ? target(usual) : target) }
    return { ...(await runKit({ ...options, contract, target: changed })), server }
  } finally {
    await server.close()
  }
}
