// Node's module hooks, on a thread of their own. A module with a new query is a new module to Node.
import type { ResolveFnOutput, ResolveHook, ResolveHookContext } from 'node:module'

interface Project {
  root: string
  version: Int32Array
}

const QUERY = '?lintel-reload='
let project: Project

export function initialize(data: Project): void {
  project = data
}

export async function resolve(
  specifier: string,
  context: ResolveHookContext,
  next: Parameters<ResolveHook>[2],
): Promise<ResolveFnOutput> {
  const resolved = await next(specifier, context)
  const { parentURL = '' } = context
  // In Lintel's own repository its source is under the root too, and there must be one copy of that.
  const isForService = parentURL.includes('/node_modules/jiti/') || parentURL.includes(QUERY)
  const { url } = resolved
  const isOwn = url.startsWith(project.root) && !/node_modules|\?/.test(url.slice(project.root.length))
  return isForService && isOwn ? { ...resolved, url: url + QUERY + Atomics.load(project.version, 0) } : resolved
}
