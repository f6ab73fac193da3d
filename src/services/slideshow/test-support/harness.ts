import { afterAll, beforeAll, expect } from 'vitest'
import { startServer } from '../../../test-support/server.js'
import slideshow from '../index.js'

/** Serves the service for the tests of this file. The object is filled in before the first. */
export function useSlideshowServer() {
  const server = {}
  beforeAll(async () => void Object.assign(server, await startServer(slideshow)))
  afterAll(() => server.close?.())
  return server
}

export async function download(url) {
  const response = await fetch(url)
  expect(response.status).toBe(200)
  return Buffer.from(await response.arrayBuffer())
}

/** A new account, with shorthands for calls that must succeed. */
export async function author(server, options) {
  const caller = await server.caller({ credits: 100, ...options })

  async function ok(tool, input) {
    const { code, sentence, output } = await caller.call(tool, input)
    expect(code, sentence).toBeUndefined()
    return output
  }

  return {
    ...caller,
    ok,
    balance: async () => (await ok('get_credits')).balance,
    fileCount: async () => (await server.sql`select from lintel.files where account_id = ${caller.accountId}`).length,
    async create(slides = [{ title: 'One' }], rest = {}) {
      return (await ok('create_slideshow', { title: 'Deck', slides, maxCredits: 100, ...rest })).slideshowId
    },
    async upload(body, contentType = 'image/png') {
      const { imageId, uploadUrl } = await ok('create_upload', { contentType })
      expect((await fetch(uploadUrl, { method: 'PUT', body })).status).toBe(204)
      return imageId
    },
  }
}
