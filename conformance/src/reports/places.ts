import { areaOf } from '../checks/index.js'
import { valueAt } from '../json.js'
import { checkOf } from './report.js'

/** The key that a check concerns, or else the one that its area does. */
const KEYS: Record<string, string[]> = {
  'door.origin': ['http', 'rejectsForeignOrigin'],
  'door.post-only': ['http', 'postOnly'],
  'door.accept': ['http', 'accept'],
  'door.body-size': ['http', 'maxBodyBytes'],
  'door.depth': ['http', 'maxDepth'],
  'door.health': ['http', 'health'],
  'auth.oauth-metadata': ['http', 'oauth'],
  'protocol.identity': ['name'],
  'scopes.refused': ['missingScope'],
  'batch.counting': ['limits'],
  'tools.sentences': ['sentences'],
  'tools.error-codes': ['errorCodes'],
  door: ['http'],
  protocol: ['protocols'],
  batch: ['http', 'maxBatch'],
  isolation: ['resources'],
  load: ['limits'],
}
const SECTIONS = ['tools', 'resources', 'limits', 'scenarios', 'sentences', 'errors']

/** The place in the contract that a result is about: its tool, limit, resource or scenario, or else its check's key. */
export function placeIn(document: unknown, id: string): string[] | undefined {
  const [check, area] = [checkOf(id), areaOf(id)]
  const subject = id.slice(check.length + 1)
  const key = KEYS[check] ?? KEYS[area] ?? [area]
  // A subject may go on with a pointer, a plan or a way of asking.
  const names = subject ? [subject, subject.replace(/[^\w.-].*/s, '')] : []
  const sections = ['door', 'protocol', 'auth'].includes(area) ? [] : SECTIONS
  const ownFirst = sections.toSorted((a, b) => Number(b === area) - Number(a === area))
  const named = names.flatMap((name) => ownFirst.map((section) => [section, name]))
  return [...named, key, key.slice(0, 1)].find((path) => valueAt(document, path) !== undefined)
}
