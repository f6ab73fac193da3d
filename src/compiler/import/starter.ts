// What a new spec has besides its tools.

export const SCOPES = {
  read: { description: 'Read your data' },
  write: { description: 'Create, change and delete your data', implies: ['read'] },
}

export const HTTP = { rateLimitHeaders: true }

export const LIMITS = {
  'key-messages': { counts: 'messages', per: 'key', max: 100, window: '10s' },
  'acting-calls': { counts: 'calls', kind: 'acting', per: 'account', max: 40, window: '10s' },
}

export const FIRST_LINE = '# yaml-language-server: $schema=../../node_modules/lintel/spec/lintel.schema.json'
