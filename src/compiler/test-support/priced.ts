import { readFileSync } from 'node:fs'
import { parse } from 'yaml'
import { compileDefinition } from '../compile.js'
import { fixture, specFolder } from './project.js'

const { plans, tools } = parse(readFileSync(fixture('priced/spec.yaml'), 'utf8'))

/** Two plans, and tools that are free, fixed in price and metered. */
export const PRICED = { plans, tools }

export const compilePriced = (sections: object, overlay?: string): ReturnType<typeof compileDefinition> =>
  compileDefinition(specFolder({ ...PRICED, ...sections }), { overlay })
