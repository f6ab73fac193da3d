import type { ListSlideshowsOutput } from '../../../generated/slideshow/service.js'
import { type Place, readPage } from './paging.js'
import type { Tool } from './types.js'

interface SlideshowRow extends Place {
  title: string
  slide_count: number
  updated_at: Date
}

interface SlideRow {
  position: number
  title: string
  text: string | null
  has_image: boolean
  image_id: string | null
  file_id: string
}

function summary(row: SlideshowRow): ListSlideshowsOutput['slideshows'][number] {
  return {
    slideshowId: row.id,
    title: row.title,
    slideCount: row.slide_count,
    createdAt: row.created_at.toISOString(),
    updatedAt: row.updated_at.toISOString(),
  }
}

export const getSlideshow: Tool<'get_slideshow'> = async ({ slideshowId }, { sql, files, refuse }) => {
  const [slideshow] = await sql<SlideshowRow & { brand_id: string | null }>`
    select id, title, slide_count, created_at, updated_at, (select id from brands where id = brand_id) as brand_id
    from slideshows where id = ${slideshowId}`
  const rows = await sql<SlideRow>`
    select position, title, text, has_image, file_id, (select id from images where id = image_id) as image_id
    from slides where slideshow_id = ${slideshowId} order by position`
  if (!slideshow || rows.length === 0) throw refuse('not_found', { resource: 'slideshow' })

  const slides = rows.map((slide) => {
    const { url, expiresAt } = files.link(slide.file_id, { filename: `slide-${slide.position}.png` })
    return {
      position: slide.position,
      title: slide.title,
      text: slide.text ?? undefined,
      hasImage: slide.has_image,
      imageId: slide.image_id ?? undefined,
      imageUrl: url,
      expiresAt: expiresAt.toISOString(),
    }
  })
  return { ...summary(slideshow), brandId: slideshow.brand_id ?? undefined, slides }
}

export const listSlideshows: Tool<'list_slideshows'> = async (page, context) => {
  const { rows, nextCursor } = await readPage(
    page,
    context,
    (after, count) => context.sql<SlideshowRow>`
      select id, title, slide_count, created_at, updated_at from slideshows
      where (created_at, id) < (${after.created_at}, ${after.id}) order by created_at desc, id desc limit ${count}`,
  )
  return { slideshows: rows.map(summary), nextCursor }
}

export const deleteSlideshow: Tool<'delete_slideshow'> = async ({ slideshowId }, { sql, files, refuse }) => {
  // Waits for any update_slide that is committing, so that its new file is removed too.
  const { count } = await sql`select id from slideshows where id = ${slideshowId} for update`
  if (count === 0) throw refuse('not_found', { resource: 'slideshow' })
  const slides = await sql<{ file_id: string }>`select file_id from slides where slideshow_id = ${slideshowId}`
  await sql`delete from slideshows where id = ${slideshowId}`
  await files.remove(slides.map((slide) => slide.file_id))
  return { deleted: true }
}
