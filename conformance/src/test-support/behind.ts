import { setTimeout as sleep } from 'node:timers/promises'
import { notesContract, withDrafts } from './notes-contract.js'
import { Refusal } from './refusal.js'

const SENTENCES = {
  not_found: 'No note {noteId} was found (request {request}).',
  idempotency_conflict: 'That key was used for other arguments.',
  upstream_refused: 'The service behind says no: {message}',
  upstream_limited: 'The service behind is busy.',
  upstream_misconfigured: 'The service behind turns this server away.',
  upstream_unreadable: 'The service behind makes no sense.',
  upstream_unavailable: 'The service behind is down.',
}

/** Changes that put the notes behind an upstream, let a free tool replay, and page a list of the allowed tools. */
export function withUpstream() {
  const { tools, resources, sentences } = notesContract()
  const passed = ['list_notes', 'get_note', 'create_note', 'edit_note', 'delete_note']
  for (const name of passed) tools[name].upstream = 'api'
  tools.create_note.replay = true
  tools.create_note.input.properties.idempotencyKey = { type: 'string' }
  return {
    toolList: { pageSize: 3, show: 'allowed' },
    upstreams: { api: { maxReplyBytes: 4096, retryAfter: '1s' } },
    resources: { ...resources, note: { ...resources.note, ownedBy: 'upstream' } },
    tools,
    sentences: { ...sentences, ...SENTENCES },
  }
}

/** Changes that put a tool with a parent's and a child's id behind an upstream. */
export function withNestedIds() {
  const { resources, tools } = withDrafts()
  tools.get_draft.upstream = 'api'
  return { upstreams: { api: {} }, resources, tools }
}

/** Has each account number its notes from 1. */
function countingByAccount(call) {
  const known = { acme: [], globex: [] }
  return async (name, input, key) => {
    const ids = known[key.account]
    const output = await call(name, input.noteId ? { ...input, noteId: ids[input.noteId - 1] ?? 'none' } : input, key)
    return name === 'create_note' ? { noteId: String(ids.push(output.noteId)) } : output
  }
}

/** One page of the tools that the contract shows this key. */
export function pageOf(all, { toolList, tools }, { cursor, key, instance }, has) {
  const mayCall = ({ name }) => !key.scopes || key.scopes.includes(tools[name].scopes[0])
  const shown = toolList.show === 'all' || has('lists-forbidden-tools') ? all : all.filter(mayCall)
  if (key.scopes && has('hides-allowed-tools')) shown.pop()
  const prefix = has('cursors-of-one-instance') ? instance : 'from'
  const start = cursor === undefined ? 0 : Number(cursor.replace(prefix, ''))
  if (Number.isNaN(start) && !has('takes-any-cursor'))
    throw Object.assign(new Error('No such cursor.'), { code: -32602 })
  const end = (start || 0) + toolList.pageSize + Number(has('overfills-pages'))
  const next = end + (has('skips-between-pages') ? 1 : has('repeats-between-pages') ? -1 : 0)
  return { tools: shown.slice(start || 0, end), nextCursor: end < shown.length ? prefix + next : undefined }
}

/** The id that an API would get, were it put into a URL as it is. */
function idOnArrival(noteId, has) {
  if (has('passes-slashes') && noteId.includes('/')) return noteId.split('/').at(-1)
  if (has('decodes-twice')) return decodeURIComponent(noteId).replace(noteId.includes('%') ? 'x/../' : /^$/, '')
  if (has('passes-queries')) return noteId.split('?')[0]
  return has('passes-fragments') ? noteId.split('#')[0] : noteId
}

/** Puts what `withUpstream` promises in front of the notes' own `call`. */
export function behind(call, { tools }, has) {
  if (has('counts-ids-by-account')) return countingByAccount(call)
  const kept = new Map()

  async function replayed(name, { idempotencyKey, ...input }, key) {
    const place = `${has('shares-free-replays') ? '' : key.account}/${idempotencyKey}`
    const isNew = !kept.has(place) || has('forgets-free-replays')
    if (isNew && has('keeps-free-replays-late')) await sleep(100)
    if (isNew) kept.set(place, { input: JSON.stringify(input), result: call(name, input, key) })
    const isSame = kept.get(place).input === JSON.stringify(input) || has('replays-other-arguments')
    if (!isSame) throw new Refusal(SENTENCES.idempotency_conflict)
    return kept.get(place).result
  }

  return async (name, input, key) => {
    if (!tools[name].upstream) return call(name, input, key)
    const trouble = Object.keys(SENTENCES).find((code) => has(`gives-${code}`))
    if (trouble && name === 'list_notes') throw new Refusal(SENTENCES[trouble])
    if (has('has-a-wrong-address')) throw new Refusal(SENTENCES.not_found)
    if (has('passes-dots') && input.noteId === '.' && name === 'get_note') return call('list_notes', {}, key)
    if (tools[name].replay && typeof input.idempotencyKey === 'string') return replayed(name, input, key)
    return call(
      name,
      typeof input.noteId === 'string' ? { ...input, noteId: idOnArrival(input.noteId, has) } : input,
      key,
    )
  }
}
