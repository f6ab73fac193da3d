import { afterEach, expect, test, vi } from 'vitest'
import { readSettings } from './settings.js'

afterEach(() => vi.unstubAllEnvs())

test('settings are read as people type them', () => {
  vi.stubEnv('PORT', ' 8080 ')
  vi.stubEnv('DATABASE_URL', '')
  vi.stubEnv('LINTEL_PUBLIC_URL', 'HTTPS://MCP.example.com:443/mcp/')
  vi.stubEnv('LINTEL_ALLOWED_ORIGINS', 'https://a.example/, http://b.example:81,')
  vi.stubEnv('LINTEL_OAUTH_CLIENT_DOCUMENTS', 'Off')
  expect(readSettings({ host: '::1', port: undefined })).toMatchObject({
    port: 8080,
    oauthClientDocuments: false,
    host: '::1',
    databaseUrl: null,
    publicUrl: 'https://mcp.example.com',
    allowedOrigins: ['https://a.example', 'http://b.example:81'],
  })
})

test.each([
  ['https://example.com/agents', 'https://example.com/agents'],
  ['https://example.com/agents/', 'https://example.com/agents'],
  ['https://example.com/api/v1.2/mcp', 'https://example.com/api/v1.2'],
  ['https://example.com/mcp/mcp', 'https://example.com/mcp'],
  ['https://example.com/notes-mcp', 'https://example.com/notes-mcp'],
])('the public URL %s stands for %s', (publicUrl, expected) => {
  expect(readSettings({ publicUrl }).publicUrl).toBe(expected)
})

test.each([
  ['PORT', '80a'],
  ['PORT', '70000'],
  ['LINTEL_PUBLIC_URL', 'mcp.example.com'],
  ['LINTEL_PUBLIC_URL', 'localhost:3000'],
  ['LINTEL_PUBLIC_URL', 'https://example.com/:tenant'],
  ['LINTEL_PUBLIC_URL', 'https://example.com/a;b'],
  ['LINTEL_PUBLIC_URL', 'https://example.com//a'],
  ['LINTEL_PUBLIC_URL', 'https://example.com/a?b'],
  ['LINTEL_ALLOWED_ORIGINS', 'https://example.com/tools'],
  ['LINTEL_ALLOWED_ORIGINS', '*'],
  ['LINTEL_LOG_LEVEL', 'loud'],
  ['LINTEL_AUDIT_DAYS', '0'],
  ['LINTEL_OAUTH_CLIENT_DOCUMENTS', 'never'],
])('%s=%s is refused by name', (name, value) => {
  vi.stubEnv(name, value)
  expect(() => readSettings()).toThrow(`${name} has "${value}"`)
})
