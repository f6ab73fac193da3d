import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { Ajv } from 'ajv'
import { behind } from './behind.js'
import { createDrafts } from './drafts.js'
import { SEEDED_NOTE } from './notes-contract.js'
import { Refusal } from './refusal.js'

const ajv = new Ajv({ strict: false, validateFormats: false })
const PRICE = 2

/** The tools of the notes server. `has(fault)` turns on one way of being wrong. */
export function createNotes(contract, has) {
  const notes = new Map([[SEEDED_NOTE, { account: 'acme', text: 'Here before the run', views: 0 }]])
  const balances = { acme: 1000, globex: 1000, broke: 0, trial: 50, low: 5 }
  const replays = new Map()
  const spentToday = new Map()
  const notices = new Map(Object.keys(balances).map((account) => [account, randomUUID()]))

  function find(noteId, { account, user }, leak) {
    const note = notes.get(noteId)
    if (note && has('ors-policies') && note.user === user) return note
    if (note && (note.account === account || has(leak))) return note
    if (note && has('tells-foreign-apart')) throw new Refusal(`Note ${noteId} is not yours.`)
    throw new Refusal(`No note ${noteId} was found (request ${randomUUID()}).`)
  }

  async function pay(key, maxCredits) {
    const balance = balances[key.account]
    if (maxCredits < PRICE && !has('ignores-max-credits')) throw new Refusal(`This could cost ${PRICE}.`)
    const today = has('forgets-the-days-calls') ? 0 : (spentToday.get(key.token) ?? 0)
    if (key.daily < today + PRICE && !has('ignores-daily-limit')) throw new Refusal('The daily limit is reached.')
    if (key.account === 'trial' && !has('ignores-trial')) throw new Refusal('The trial has ended.')
    if (balance < PRICE && !has('ignores-balance')) throw new Refusal('The balance is too low.')
    if (has('overspends') || has('loses-charges')) await sleep(150)
    const price = has('charges-the-cap') ? maxCredits : has('charges-nothing') ? 0 : PRICE
    balances[key.account] = (has('loses-charges') ? balance : balances[key.account]) - price
    spentToday.set(key.token, today + price)
    return { translationId: randomUUID() }
  }

  function replayName({ account, user }, idempotencyKey) {
    const ofAccount = has('replays-across-accounts') || has('replays-by-user-name') ? '' : account
    const ofUser = has('replays-across-accounts') || has('replays-across-users') ? '' : user
    return `${ofAccount}/${ofUser}/${idempotencyKey}`
  }

  /** A replay comes before the check of the ids, so it must belong to its user. */
  function paid({ input, maxCredits, idempotencyKey }, key, checkIds) {
    const name = replayName(key, idempotencyKey && !has('never-replays') ? idempotencyKey : randomUUID())
    if (!replays.has(name)) {
      checkIds()
      replays.set(name, { input: JSON.stringify(input), result: pay(key, maxCredits) })
    }
    if (replays.get(name).input !== JSON.stringify(input)) throw new Refusal('That key was used for other arguments.')
    return replays.get(name).result
  }

  const { drafts, handlers: draftHandlers } = createDrafts({ has, findNote: find, paid })
  const handlers = {
    ...draftHandlers,
    get_credits: (_, key) => ({ balance: has('output-off-schema') ? 'plenty' : balances[key.account] }),
    list_notices: (_, key) => ({
      notices: [...notices]
        .filter(([to]) => to === key.account || has('lists-all-notices'))
        .map(([, noticeId]) => ({ noticeId })),
    }),
    list_notes({ limit = 500, query, archived }, key) {
      if (has('charges-for-reading')) balances[key.account]--
      if (has('crashes-at-minimum') && limit === 1) throw new Error('boom')
      const leaks = has('lists-all-notes') || (query && has('searches-all')) || (archived && has('lists-all-archives'))
      const texts = [...notes.values()]
        .filter(({ account }) => account === key.account || leaks)
        .map(({ text }) => text)
      return {
        query,
        notes: texts.filter((text) => text.includes(query ?? '')).slice(0, has('lists-nothing') ? 0 : limit),
      }
    },
    get_note({ noteId }, key) {
      const note = find(noteId, key, 'reads-foreign')
      note.views++
      const link = `https://files.example.invalid/${noteId}?expires=${Date.now()}&signature=${randomUUID()}`
      return {
        text: has('reads-other-text') ? 'Something else' : note.text,
        pinned: note.pinned,
        children: note.children,
        views: note.views,
        index: has('indexes-later') && note.views === 1 ? 'pending' : 'done',
        link,
        readAt: new Date().toISOString(),
      }
    },
    create_note({ text, slug, parentNoteId, requestId }, { account, user }) {
      if (parentNoteId && !has('attaches-unseen')) find(parentNoteId, { account, user }, 'attaches-to-any-note')
      const parent = notes.get(parentNoteId)
      if (parent) parent.children = (parent.children ?? 0) + 1
      if (has('crashes-on-nul') && text.includes('\0')) throw new Error('invalid byte')
      const own = [...notes.values()].filter((note) => note.account === account)
      if (has('wants-unique-text') && own.some((note) => note.text === text)) throw new Refusal('You have that note.')
      if (slug && own.some((note) => note.slug === slug)) throw new Refusal('That slug is taken.')
      const repeats = [...notes].filter(([, note]) => requestId && note.requestId === requestId)
      const [ownRepeat] = repeats.find(([, note]) => note.account === account) ?? []
      if (ownRepeat && has('remembers-request-ids')) return { noteId: ownRepeat }
      if (repeats[0] && has('refuses-used-request-ids')) throw new Refusal('That request was made before.')
      if (has('is-full')) throw new Refusal('You have too many notes.')
      const noteId = randomUUID()
      notes.set(noteId, { account, user, text, slug, requestId, pinned: false, views: 0 })
      return { noteId }
    },
    edit_note({ noteId, text }, key) {
      if (has('writes-before-checking') && notes.has(noteId)) notes.get(noteId).text = text
      find(noteId, key).text = text
      return {}
    },
    pin_note({ noteId }, key) {
      if (has('pins-before-checking') && notes.get(noteId)?.account !== key.account) {
        Object.assign(notes.get(noteId) ?? {}, { pinned: true })
      }
      const note = find(noteId, key)
      if (note.pinned) throw new Refusal('That note is pinned already.')
      note.pinned = !has('forgets-pins')
      return {}
    },
    delete_note({ noteId }, key) {
      if (has('empties-before-checking')) {
        for (const [draftId, draft] of drafts) if (draft.noteId === noteId) drafts.delete(draftId)
      }
      find(noteId, key, 'deletes-foreign')
      if (!has('deletes-nothing')) notes.delete(noteId)
      return {}
    },
    dismiss_notice({ noticeId }, key) {
      if (notices.get(key.account) !== noticeId) throw new Refusal('No such notice.')
      return {}
    },
    print_note({ noteId, maxCredits, idempotencyKey = randomUUID() }, key) {
      const name = replayName(key, idempotencyKey)
      if (replays.has(name) && !has('never-replays')) return replays.get(name).result
      const note = find(noteId, key)
      if (note.printed) throw new Refusal('That note is printed already.')
      const result = pay(key, maxCredits)
      replays.set(name, { result })
      note.printed = true
      result.catch(() => Object.assign(note, { printed: false }))
      return result
    },
    translate({ maxCredits, idempotencyKey, ...input }, key) {
      if (has('charges-before-checking-ids') && input.glossary?.length) balances[key.account]--
      const glossary = (input.glossary ?? []).map((item) => (typeof item === 'string' ? { noteId: item } : item))
      const checked = has('checks-first-item') ? glossary.slice(0, 1) : glossary.slice(has('checks-last-item') ? -1 : 0)
      if (glossary.some(({ noteId }) => noteId && !notes.has(noteId)) && checked.length < glossary.length) {
        throw new Refusal('No such note.')
      }
      return paid({ input, maxCredits, idempotencyKey }, key, () => {
        for (const { noteId } of checked) if (noteId) find(noteId, key, 'uses-foreign-nested-id')
      })
    },
  }

  async function call(name, input, key) {
    const validate = ajv.compile(contract.tools[name].input)
    const excused = () => has('ignores-max-length') && validate.errors[0].keyword === 'maxLength'
    if (has('takes-less') && input.text?.length > 60) throw new Refusal('The input must be shorter.')
    if (has('refuses-long-text-otherwise') && input.text?.length > 80) throw new Refusal('That note is pinned already.')
    if (!validate(input) && !excused()) {
      if (has('charges-invalid-calls')) balances[key.account]--
      const trace = has('leaks-stack') ? '\n    at validate (/srv/app/tools.js:41:9)' : ''
      throw new Refusal(`The input ${ajv.errorsText(validate.errors)}.${trace}`)
    }
    return handlers[name](input, key)
  }
  return { call: behind(call, contract, has), notes, drafts, balances }
}
