import type { Context } from 'lintel'
import { MAX_FILE_BYTES } from './images.js'
import { renderPdf } from './render/pdf.js'
import { inTurn } from './render/queue.js'
import type { Tool } from './types.js'

const MAX_FILENAME_CHARACTERS = 60

async function readSlide(slideshowId: string, position: number, context: Context): Promise<Uint8Array> {
  let missing: string | undefined
  // A slide that is replaced between the two reads has a new file by then.
  for (;;) {
    const [slide] = await context.sql<{ file_id: string }>`
      select file_id from slides where slideshow_id = ${slideshowId} and position = ${position}`
    if (!slide) throw context.refuse('not_found', { resource: 'slideshow' })
    if (slide.file_id === missing) throw new Error(`The file ${missing} of a slide is gone.`)
    const file = await context.files.read(slide.file_id)
    if (file) return file.bytes
    missing = slide.file_id
  }
}

function filenameFor(title: string): string {
  const words = title.match(/[\p{L}\p{M}\p{N}]+/gu) ?? ['slideshow']
  return `${[...words.join('-')].slice(0, MAX_FILENAME_CHARACTERS).join('')}.pdf`
}

export const exportSlideshow: Tool<'export_slideshow'> = async ({ slideshowId }, context) => {
  const [slideshow] = await context.sql<{ title: string; slide_count: number }>`
    select title, slide_count from slideshows where id = ${slideshowId}`
  if (!slideshow) throw context.refuse('not_found', { resource: 'slideshow' })
  const { title, slide_count: pageCount } = slideshow

  async function readPage(position: number): Promise<Uint8Array> {
    context.progress(position - 1, pageCount, `Adding slide ${position} of ${pageCount}`)
    return readSlide(slideshowId, position, context)
  }

  const bytes = await inTurn(context, () =>
    renderPdf({ title, pageCount, readPage, maxBytes: MAX_FILE_BYTES }, context.signal),
  )
  const link = await context.files.publish({ bytes, contentType: 'application/pdf', filename: filenameFor(title) })
  return { url: link.url, expiresAt: link.expiresAt.toISOString() }
}
