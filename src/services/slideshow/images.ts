import { definition } from '../../../generated/slideshow/definition.js'
import type { Handlers } from '../../../generated/slideshow/service.js'
import { type Place, readPage } from './paging.js'
import { findFlaw, MAX_MEGAPIXELS } from './render/pictures.js'
import type { Tool } from './types.js'

export const MAX_FILE_BYTES = definition.files?.maxBytes as number

export const createUpload: Tool<'create_upload'> = async ({ contentType }, { sql, files }) => {
  const { id, url, expiresAt } = await files.createUpload({ contentType })
  await sql`insert into images (id) values (${id})`
  return {
    imageId: id,
    uploadUrl: url,
    expiresAt: expiresAt.toISOString(),
    maxBytes: MAX_FILE_BYTES,
    maxMegapixels: MAX_MEGAPIXELS,
  }
}

/** The bytes decide the format, not the stated type: people do save JPEGs as .png. */
export const checkUpload: Handlers['checkUpload'] = async ({ bytes }, { refuse }) => {
  const flaw = await findFlaw(bytes)
  if (flaw === 'unreadable') throw refuse('invalid_image')
  if (flaw) throw refuse('image_too_large', flaw)
}

export const listImages: Tool<'list_images'> = async (page, context) => {
  const { rows, nextCursor } = await readPage(
    page,
    context,
    (after, count) => context.sql<Place>`
      select id, created_at from images
      where (created_at, id) < (${after.created_at}, ${after.id}) order by created_at desc, id desc limit ${count}`,
  )
  const sizes = await context.files.sizes(rows.map(({ id }) => id))
  const images = rows.map(({ id, created_at }) => ({
    imageId: id,
    uploaded: sizes.has(id),
    bytes: sizes.get(id) ?? 0,
    createdAt: created_at.toISOString(),
  }))
  return { images, nextCursor }
}

export const deleteImage: Tool<'delete_image'> = async ({ imageId }, { sql, files, refuse }) => {
  const { count } = await sql`delete from images where id = ${imageId}`
  if (count === 0) throw refuse('not_found', { resource: 'upload' })
  await files.remove([imageId])
  return { deleted: true }
}
