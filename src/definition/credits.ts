import type { Definition } from './definition.js'

/** The daily limit of a new key that states none. Null is no limit. */
export const dailyDefaultOf = ({ credits }: Pick<Definition, 'credits'>): number | null => credits?.dailyDefault ?? null
