import { randomUUID } from 'node:crypto'
import { Refusal } from './refusal.js'

/** The tools of `withDrafts`. A draft is its user's alone, and lies in a note that the account shares. */
export function createDrafts({ has, findNote, paid }) {
  const drafts = new Map()
  // What one pooled connection would hold.
  const connection = { zone: 'UTC', locale: 'en', scratch: [] }

  const isMine = (draft, { account, user }) => draft.account === account && draft.user === user
  function sees(draft, key, leak) {
    if (has('ors-policies')) return draft.account === key.account || draft.user === key.user
    if (has('goes-by-user-name')) return draft.user === key.user
    return isMine(draft, key) || (draft.account === key.account && has(leak))
  }

  function find({ noteId, draftId }, key, leak) {
    const draft = drafts.get(draftId)
    if (draft && sees(draft, key, leak) && (!noteId || noteId === draft.noteId)) return draft
    if (draft && has('trusts-a-matching-parent') && noteId === draft.noteId) return draft
    if (draft?.account === key.account && has('tells-colleague-apart')) throw new Refusal('That draft is not yours.')
    throw new Refusal(`No draft ${draftId} was found.`)
  }

  const visible = (key, leak) => [...drafts].filter(([, draft]) => sees(draft, key, leak))

  function shown(draftId, { title, savedAt }) {
    const { zone: timeZone, locale } = connection
    const day = savedAt.toLocaleDateString(locale, { weekday: 'long', timeZone: 'UTC' })
    const saved = savedAt.toLocaleString('sv', { timeZone })
    return { draftId, title, day, savedAt: has('sets-zone-of-days') ? saved.slice(0, 10) : `${saved}.125` }
  }

  const handlers = {
    save_draft({ noteId, title, slug, replyTo }, key) {
      findNote(noteId, key)
      if (replyTo) {
        const isKnown = drafts.has(replyTo) && has('refers-to-any-draft')
        if (!isKnown) find({ draftId: replyTo }, key, 'refers-to-colleagues-draft')
      }
      const taken = (field, value) => [...drafts.values()].some((draft) => draft[field] === value)
      if (has('titles-are-global') && taken('title', title)) throw new Refusal('That title is taken.')
      if (has('slugs-are-global') && taken('slug', slug)) throw new Refusal('That slug is taken.')
      if (has('crashes-on-taken-slug') && taken('slug', slug)) throw new Error('duplicate key')
      const draftId = randomUUID()
      if (has('drops-taken-title') && taken('title', title)) return { draftId }
      // Late in the day, so that a zone to the east has another date.
      const savedAt = new Date('2026-03-04T22:10:07Z')
      drafts.set(draftId, { account: key.account, user: key.user, noteId, title, slug, savedAt })
      return { draftId }
    },
    get_draft: (input, key) => shown(input.draftId, find(input, key, 'reads-colleagues-draft')),
    list_drafts: ({ noteId, query }, key) => ({
      drafts: visible(key, query ? 'searches-colleagues-drafts' : 'lists-colleagues-drafts')
        .filter(([, draft]) => draft.noteId === noteId && draft.title.includes(query ?? ''))
        .map(([draftId, draft]) => shown(draftId, draft)),
    }),
    discard_draft(input, key) {
      find(input, key, 'deletes-colleagues-draft')
      drafts.delete(input.draftId)
      return {}
    },
    proofread_draft: ({ maxCredits, idempotencyKey, ...input }, key) =>
      paid({ input, maxCredits, idempotencyKey }, key, () => find(input, key)),
    count_drafts({ timeZone, locale }, key) {
      if (has('sets-fixed-zone') || has('sets-zone-of-days')) connection.zone = 'Asia/Tokyo'
      if (has('sets-zone') && timeZone) connection.zone = timeZone
      if (has('sets-locale') && locale) connection.locale = locale
      const titles = visible(key).map(([, { title }]) => title)
      connection.scratch = [...(has('keeps-temp-table') ? connection.scratch : []), ...titles]
      return { titles: connection.scratch }
    },
    count_words({ text }) {
      connection.words = [...(has('keeps-words') ? (connection.words ?? []) : []), ...text.split(' ')]
      return { words: connection.words }
    },
  }
  return { handlers, drafts }
}
