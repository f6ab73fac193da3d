import { setTimeout as sleep } from 'node:timers/promises'

const EXPORT_MS = 150

export const search = ({ query }) => ({ hits: query.length })

export const report = () => ({ done: true })

export async function getCredits(_input, { credits }) {
  const { balance } = await credits()
  return { balance }
}

/** Exports as many rows as the budget pays for. */
export const exportRows = {
  prepare: (_input, { signal }) => sleep(EXPORT_MS, undefined, { signal }),
  commit({ rows }, { budget, charge }) {
    const exported = Math.min(rows, budget)
    charge(exported)
    return { rows: exported }
  },
}
