import { expect } from 'vitest'
import { succeeding, useServer } from '../../../test-support/server.js'
import slideshow from '../index.js'

export const useSlideshowServer = () => useServer(slideshow)

export async function download(url) {
  const response = await fetch(url)
  expect(response.status).toBe(200)
  return Buffer.from(await response.arrayBuffer())
}

/** A new account, with shorthands for calls that must succeed. */
export async function author(server, options) {
  const caller = await server.caller({ credits: 100, ...options })
  const ok = succeeding(caller)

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
