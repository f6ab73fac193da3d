import { expect, onTestFinished, test } from 'vitest'
import { emptyTables, expectKept, LACKS_RELEASE, rowsOf, unpackRelease } from '../../test-support/released.js'
import { startServer, succeeding } from '../../test-support/server.js'
import slideshow from './index.js'
import { author } from './test-support/harness.js'
import { noise } from './test-support/pictures.js'

test.skipIf(LACKS_RELEASE)("the first release's database opens whole", async () => {
  const release = await unpackRelease('slideshow')
  const old = await release.start((await release.load('src/services/slideshow/index.ts')).default)
  onTestFinished(old.close)
  const ann = await author(old)
  await ann.ok('save_brand', { name: 'Harbour' })
  const imageId = await ann.upload(await noise(30, 20).png().toBuffer())
  const slideshowId = await ann.create([{ title: 'One', imageId }])
  const before = await rowsOf(old)
  expect(emptyTables(before, 'public')).toEqual([])
  await old.close()

  const server = await startServer(slideshow, { database: release.database })
  onTestFinished(server.close)
  expectKept(before, await rowsOf(server))
  expect(server.logged).toEqual([])
  const ok = succeeding(server.wire(ann.token))
  await ok('update_slide', { slideshowId, position: 1, title: 'Two', imageId, maxCredits: 10 })
  expect((await ok('get_slideshow', { slideshowId })).slides).toMatchObject([{ title: 'Two' }])
})
