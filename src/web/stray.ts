import { Problem, problemPage } from './pages/problem.js'
import type { Visit } from './visit.js'

const WORDS: Record<string, [title: string, advice: string]> = {
  route_not_found: ['That page was not found', 'Check the address for a slip, or go on from here.'],
  method_not_allowed: ['This address is for apps', 'Give it to your MCP client. The docs say what the client can do.'],
  invalid_link: [
    'That link does not work',
    'It is incomplete, or it has expired. Ask the app that gave it for a new one.',
  ],
}

/** A refusal that was worded for a program, as a page for the person who came upon it. */
export async function showRefusal(visit: Visit, refusal: Response): Promise<Response> {
  const { error } = (await refusal.json()) as { error: { message: string; data: { code: string } } }
  const [title, advice] = WORDS[error.data.code] ?? ['That request was refused', error.message]
  const headers = Object.fromEntries([...refusal.headers].filter(([name]) => !name.startsWith('content-')))
  return visit.show({ ...problemPage(visit.site.paths, new Problem(refusal.status, title, advice)), headers })
}
