const object = (properties, required = Object.keys(properties)) => ({
  type: 'object',
  properties,
  required,
  additionalProperties: false,
})
const text = { type: 'string', minLength: 1, maxLength: 80 }
const id = { type: 'string' }
const payment = { maxCredits: { type: 'integer', minimum: 0 }, idempotencyKey: { type: 'string' } }
const reading = { kind: 'reading', scopes: ['read'] }
const acting = { kind: 'acting', scopes: ['write'] }
const aboutNote = { ids: { '/noteId': 'note' }, example: { noteId: 'any' } }

export const limit = (fields) => ({ counts: 'messages', per: 'key', window: '1s', refusal: 'http', ...fields })

/** What the notes server does, unless a test changes the contract or gives the server a fault. */
export function notesContract(changes = {}) {
  return {
    lintel: 1,
    name: 'notes-mcp',
    protocols: ['2025-03-26', '2025-06-18', '2025-11-25', '2026-07-28'],
    http: {
      maxBodyBytes: 8192,
      maxBatch: 4,
      maxDepth: 16,
      accept: 'strict',
      health: '/health',
      postOnly: true,
      rejectsForeignOrigin: true,
      oauth: true,
    },
    missingScope: 'http',
    scopes: { read: {}, write: { implies: ['read'] } },
    limits: {},
    resources: {
      note: { source: { tool: 'create_note', at: '/noteId' }, read: 'get_note', remove: 'delete_note' },
      notice: { source: { tool: 'list_notices', at: '/notices/0/noticeId' } },
    },
    credits: { balance: { tool: 'get_credits', at: '/balance' }, idempotency: true },
    tools: {
      get_credits: { ...reading, input: object({}), output: object({ balance: { type: 'integer' } }), example: {} },
      list_notes: {
        ...reading,
        input: object(
          { limit: { type: 'integer', minimum: 1, maximum: 500 }, query: text, archived: { type: 'boolean' } },
          [],
        ),
        example: {},
      },
      list_notices: { ...reading, input: object({}), example: {} },
      get_note: { ...reading, ...aboutNote, input: object({ noteId: id }) },
      create_note: {
        ...acting,
        input: object({ text }),
        output: object({ noteId: id }),
        example: { text: 'Buy milk' },
      },
      edit_note: {
        ...acting,
        ...aboutNote,
        input: object({ noteId: id, text }),
        example: { noteId: 'x', text: 'Buy tea' },
      },
      pin_note: { ...acting, ...aboutNote, input: object({ noteId: id }), errors: ['already_pinned'] },
      delete_note: { ...acting, ...aboutNote, destructive: true, input: object({ noteId: id }) },
      dismiss_notice: {
        ...acting,
        input: object({ noticeId: id }),
        ids: { '/noticeId': 'notice' },
        example: { noticeId: 'any' },
      },
      translate: {
        ...acting,
        input: object({ text, glossary: { type: 'array', items: object({ noteId: id }, []) }, ...payment }, [
          'text',
          'maxCredits',
        ]),
        ids: { '/glossary/*/noteId': 'note' },
        example: { text: 'Good day', glossary: [{ noteId: 'any' }] },
        paid: { exampleCost: 2 },
      },
    },
    sentences: { internal: 'Something went wrong on our side. Quote {request} to support.' },
    ...changes,
  }
}

/** Changes that add a resource of one user, ids that are left undeclared, and tools that use a connection. */
export function withDrafts() {
  const { resources, tools } = notesContract()
  const aboutDraft = { ids: { '/draftId': 'draft' }, example: { draftId: 'any' } }
  const choice = (...values) => ({ type: 'string', enum: values })
  tools.create_note.input.properties.parentNoteId = id
  const draft = { source: { tool: 'save_draft', at: '/draftId' }, read: 'get_draft', remove: 'discard_draft' }
  return {
    resources: { ...resources, draft: { ...draft, visibility: 'user' } },
    tools: {
      ...tools,
      save_draft: {
        ...acting,
        ...aboutNote,
        input: object({ noteId: id, title: text, slug: text, replyTo: { ...id, format: 'uuid' } }, ['noteId', 'title']),
        example: { noteId: 'any', title: 'Dear Sir', slug: 'letter' },
      },
      get_draft: {
        ...reading,
        input: object({ noteId: id, draftId: id }),
        ids: { '/noteId': 'note', '/draftId': 'draft' },
        example: { noteId: 'any', draftId: 'any' },
      },
      list_drafts: { ...reading, ...aboutNote, input: object({ noteId: id, query: text }, ['noteId']) },
      discard_draft: { ...acting, ...aboutDraft, destructive: true, input: object({ draftId: id }) },
      proofread_draft: {
        ...acting,
        ...aboutDraft,
        input: object({ draftId: id, ...payment }, ['draftId', 'maxCredits']),
        paid: { exampleCost: 2 },
      },
      count_drafts: {
        ...acting,
        input: object({ timeZone: choice('Asia/Tokyo', 'UTC'), locale: choice('de', 'en') }, []),
        example: {},
      },
      count_words: { ...acting, input: object({ text }), example: { text: 'Two words' } },
    },
  }
}

/** By token. Accounts acme and globex have different plans, and each has a user named ann. */
export const KEYS = {
  'key-primary-one-0a1b2c3d': { account: 'acme', user: 'ann', plan: 'free' },
  'key-primary-two-1a2b3c4d': { account: 'acme', user: 'ann', plan: 'free' },
  'key-primary-three-2a3b4c': { account: 'acme', user: 'bob', plan: 'free' },
  'key-other-3a4b5c6d7e8f9a': { account: 'globex', user: 'ann', plan: 'pro' },
  'key-reader-4a5b6c7d8e9f0': { account: 'acme', user: 'ann', plan: 'free', scopes: ['read'] },
  'key-capped-5a6b7c8d9e0f1': { account: 'acme', user: 'ann', plan: 'free', daily: 1 },
  'key-daily-c5a6b7c8d9e0f1': { account: 'acme', user: 'ann', plan: 'free', daily: 5 },
  'key-broke-6a7b8c9d0e1f2a': { account: 'broke', plan: 'free' },
  'key-trial-7a8b9c0d1e2f3a': { account: 'trial', plan: 'free' },
  'key-low-8a9b0c1d2e3f4a5b': { account: 'low', plan: 'free' },
  'key-spare-9a0b1c2d3e4f5a': { account: 'acme', user: 'ann', plan: 'free' },
}
export const SEEDED_NOTE = '5f0c2d9e-7a41-4b6c-8e13-92d4a7b0c6f8'
export const REVOKED = 'key-revoked-0b1c2d3e4f5a'

export function notesTarget(urls, changes = {}) {
  const [one, two, three, other, reader, dailyCapped, lowDaily, noCredits, trialEnded, lowCredits, spare] =
    Object.keys(KEYS)
  const admin = (action) => `node -e "fetch('${new URL(`/admin/${action}`, urls[0])}')"`
  return {
    url: urls,
    plan: 'free',
    allow: { writes: true, spend: 200 },
    keys: {
      primary: [one, two, three].map((token) => ({ token, user: KEYS[token].user })),
      other: { token: other, plan: 'pro', user: 'ann' },
      scoped: [{ token: reader, user: 'ann', scopes: ['read'] }],
      lowDaily: { token: lowDaily, user: 'ann', dailyLimit: KEYS[lowDaily].daily },
      ...{ revoked: REVOKED, dailyCapped, noCredits, trialEnded, lowCredits },
    },
    hooks: {
      outage: { start: admin('down'), stop: admin('up') },
      revoke: { token: spare, command: admin('revoke'), within: '1s' },
    },
    ...changes,
  }
}
