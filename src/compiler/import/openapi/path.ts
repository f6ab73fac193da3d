import type { Input } from './inputs.js'

const PLACEHOLDER = /\{([^{}]*)\}/g

/**
 * A document's path as a request can have it. Some tell operations apart by a fragment, or spell out the query.
 */
export function requestPath(written: string): string {
  const [path = '', query = ''] = written
    .replaceAll(/\{[?&][^{}]*\}|#.*/gs, '')
    .trim()
    .split(/\?(.*)/s)
  const fixed = query.split('&').filter((pair) => /^[^{}]+$/.test(pair))
  const whole = `${path.startsWith('/') ? '' : '/'}${path}${fixed.length > 0 ? `?${fixed.join('&')}` : ''}`
  // Before a brace, a dollar sign would read the environment.
  return whole.replaceAll(/\{[^{}]*\}|[{}\s]|\$(?=\{)/g, (part) => (part.length > 1 ? part : encodeURIComponent(part)))
}

export const withPlaceholders = (path: string, rename: (name: string) => string): string =>
  path.replaceAll(PLACEHOLDER, (_, name) => `{${rename(name)}}`)

/** The inputs with exactly one for each placeholder, and none for what the path fixes. */
export function fittedTo(path: string, written: string, inputs: readonly Input[]): Input[] {
  const bare = (name: string): string => name.replace(/^[+*]|[+*]$|[:=].*/g, '').toLowerCase()
  const declared = inputs.filter(({ placement }) => placement.in === 'path')
  const names = new Set([...path.matchAll(PLACEHOLDER)].map(([, name]) => name as string))
  const inPath = [...names].map((name): Input => {
    const input =
      declared.find(({ placement }) => placement.name === name) ??
      declared.find(({ placement }) => bare(placement.name) === bare(name))
    return {
      schema: { type: 'string' },
      isRequired: true,
      ...input,
      placement: { ...input?.placement, in: 'path', name },
    }
  })
  const inQuery = [...written.matchAll(/[?&]([^?&={}]+)=\{([^{}]+)\}/g)].flatMap(([, key = '', name]): Input[] => {
    const input = declared.find(({ placement }) => placement.name === name)
    const isDeclared = inputs.some(({ placement }) => placement.in === 'query' && placement.name === key)
    return input && !isDeclared ? [{ ...input, placement: { in: 'query', name: key } }] : []
  })
  const fixed = new URLSearchParams(path.split('?')[1])
  const isFree = ({ placement }: Input): boolean =>
    placement.in !== 'path' && !(placement.in === 'query' && fixed.has(placement.name))
  return [...inPath, ...inQuery, ...inputs.filter(isFree)]
}
