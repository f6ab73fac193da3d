import { freeName } from '../source.js'
import type { ApiOperation } from './operations.js'

/** Clients put the server's name before a tool's, and the two must fit in 64 characters. */
const MAX_LENGTH = 48
const VERBS: Record<string, string> = { POST: 'create', PUT: 'replace', PATCH: 'update' }
const IDLE_SEGMENT = /^(api|rest|v\d[\w.]*|[\d.-]+)$/i

export const wordsIn = (text: string): string[] =>
  text
    .normalize('NFKD')
    .replaceAll(/\p{M}/gu, '')
    .replaceAll(/([a-z\d])([A-Z])/g, '$1 $2')
    .replaceAll(/([A-Z])([A-Z](?!s\b)[a-z])/g, '$1 $2')
    .toLowerCase()
    .match(/[a-z\d]+/g) ?? []

export function singular(noun: string): string {
  if (/(ss|us|is|news|series|alias)$/.test(noun) || noun.length < 4) return noun
  return noun
    .replace(/(?<!cook|mov)ies$/, 'y')
    .replace(/(?<=ss|x|sh|[^a]ch|tus|alias)es$/, '')
    .replace(/s$/, '')
}

/** Without what Spring, NestJS and FastAPI add to the name of the function. */
function fromOperationId({ written, path, method }: ApiOperation): string[] {
  const id = typeof written.operationId === 'string' ? written.operationId : ''
  const tail = `${path.replaceAll(/\W/g, '_')}_${method.toLowerCase()}`
  const bare = id.endsWith(tail) ? id.slice(0, -tail.length) : id
  return wordsIn(bare.replace(/Using[A-Z]{3,7}(_\d+)?$/, '').replace(/Controller(?=[_.])/, ''))
}

/** Such as `list_project_tasks` or `get_task`, with more of the path in each further name. */
function fromPath({ method, path }: ApiOperation): string[][] {
  const segments = path.split(/[/?#]/).filter((one) => one !== '' && !IDLE_SEGMENT.test(one))
  const isParameter = (segment = ''): boolean => segment.startsWith('{')
  const isOfOne = isParameter(segments.at(-1))
  const isPlural = !isOfOne && singular(segments.at(-1) ?? '') !== segments.at(-1)
  const nouns = segments.flatMap((segment, index) => {
    if (isParameter(segment)) return wordsIn(segment.replaceAll(/\{[^}]*\}|\.json$/g, '')).join('_') || []
    const noun = wordsIn(segment.replace(/\.json$/, '')).join('_')
    const isOne = isParameter(segments[index + 1]) || (method === 'POST' && index === segments.length - 1)
    return (isOne ? singular(noun) : noun) || []
  })
  const usual = method === 'POST' && !isPlural ? undefined : VERBS[method]
  const verb = method === 'GET' && isPlural ? 'list' : (usual ?? method.toLowerCase())
  const by = isOfOne ? ['by', ...wordsIn(segments.at(-1) ?? '')] : []
  return [
    [verb, ...(nouns.length > 0 ? nouns : ['root'])],
    [verb, ...nouns, ...by],
    [method.toLowerCase(), ...wordsIn(path)],
  ]
}

/** The first word says what is done and the last to what, so the middle goes. */
function joined(written: readonly string[]): string {
  const words = written.flatMap((word) => word.split('_')).filter((word, index, all) => word !== all[index - 1])
  while (words.join('_').length > MAX_LENGTH && words.length > 2) words.splice(1, 1)
  return words
    .join('_')
    .replace(/^(?=\d)/, 'op_')
    .slice(0, MAX_LENGTH)
}

/** A name for each operation, which does not depend on which of them are imported. */
export function namesOf(operations: readonly ApiOperation[]): Map<ApiOperation, string> {
  const names = new Map<ApiOperation, string>()
  const taken = new Set<string>()
  const give = (operation: ApiOperation, name: string): void => {
    names.set(operation, name)
    taken.add(name)
  }
  // Names that the document gives come first, and those that need no cutting before the rest.
  for (const operation of operations) {
    const words = fromOperationId(operation)
    const name = joined(words)
    if (/[a-z]{2}/.test(words.join()) && words.join().length <= MAX_LENGTH && !taken.has(name)) give(operation, name)
  }
  for (const operation of operations.filter((one) => !names.has(one))) {
    const own = fromOperationId(operation)
    const choices = [...(/[a-z]{2}/.test(own.join()) ? [own] : []), ...fromPath(operation)].map(joined)
    give(
      operation,
      choices.find((name) => !taken.has(name)) ?? freeName(choices[0] as string, (name) => taken.has(name)),
    )
  }
  return names
}
