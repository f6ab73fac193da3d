import { notesContract } from './notes-contract.js'

const SENTENCES = {
  unauthorized: 'That key is not valid (request {request}).',
  malformed_json: 'Not JSON.',
  method_not_found: 'No such method.',
  unknown_tool: 'No such tool.',
  not_found: 'No note {noteId} was found (request {request}).',
  invalid_arguments: 'The input {problems}.',
  unsupported_media_type: 'JSON only.',
  rate_limited: 'Not so fast.',
}
const ERRORS = { already_pinned: 'That note is pinned already.' }

/** Changes that promise codes, sentences, untrusted marks and a scenario. */
export function withPromises() {
  const { tools, protocols } = notesContract()
  return {
    errorCodes: true,
    jsonText: true,
    instructions: 'Keeps notes.',
    protocols: ['2024-11-05', ...protocols],
    sentences: SENTENCES,
    errors: ERRORS,
    tools: { ...tools, get_note: { ...tools.get_note, untrusted: ['/text'] } },
    scenarios: {
      'a-note-reads-back': [
        { call: 'create_note', with: { text: '<b> & {unique}' }, keep: { id: '/noteId' } },
        { call: 'get_note', with: { noteId: '{id}' }, expect: { '/text': '<b> & {unique}', '/pinned': false } },
        { call: 'list_notes', expect: { '/notes/*': '<b> & {unique}' } },
        { call: 'get_note', as: 'other', with: { noteId: '{id}' }, refused: 'not_found', says: { noteId: '{id}' } },
        { call: 'pin_note', with: { noteId: '{id}' } },
        { call: 'pin_note', with: { noteId: '{id}' }, refused: 'already_pinned' },
      ],
    },
  }
}

function codeOf(words, has) {
  const pattern = (sentence) => new RegExp(`^${sentence.replace(/[().]/g, '\\$&').replace(/\{\w+\}/g, '.*')}$`)
  const code = Object.entries({ ...SENTENCES, ...ERRORS }).find(([, sentence]) => pattern(sentence).test(words))?.[0]
  if (code !== 'unknown_tool') return code
  return has('forgets-a-code') ? undefined : has('invents-a-code') ? 'no_tool' : has('swaps-codes') ? 'not_found' : code
}

function mark(result, has) {
  const { text } = result.structuredContent
  const escaped = has('fences-unescaped')
    ? text
    : text.replaceAll('&', '&amp;').replace(/</g, '&lt;').replace(/>/g, '&gt;')
  const shown = has('fences-nothing') ? text : `<untrusted>${escaped}</untrusted>`
  result.content[0].text = JSON.stringify({ ...result.structuredContent, text: shown })
  if (has('repeats-unfenced')) result.content.push({ type: 'text', text })
  result.structuredContent._untrusted = has('lists-no-pointers') ? [] : ['/text']
}

/** Adds what `withPromises` promises to one JSON-RPC answer. */
export function keepPromises(answer, contract, has) {
  const { error, result } = answer ?? {}
  if (error && contract.errorCodes) error.data ??= { code: codeOf(error.message, has) }
  if (result?.isError && contract.errorCodes)
    result._meta ??= { 'lintel/error': { code: codeOf(result.content[0].text, has) } }
  if (result?.structuredContent?.notes && has('text-disagrees')) result.content[0].text = '{"notes":[]}'
  if (result?.capabilities && !has('gives-no-instructions')) result.instructions = contract.instructions
  if (result?.protocolVersion === '2024-11-05' && has('drops-oldest-revision')) result.protocolVersion = '2025-03-26'
  if (result?.structuredContent?.notes && has('text-is-empty')) result.content[0].text = '{}'
  if (result?.structuredContent?.notes && has('text-is-prose')) result.content[0].text = 'You have no notes.'
  if (result?.structuredContent?.notes && result.resultType && has('lies-when-modern'))
    result.structuredContent.notes = []
  if (error && has('rewords')) error.message += ' Sorry.'
  if (contract.tools.get_note?.untrusted && result?.structuredContent?.readAt) mark(result, has)
  return answer
}
