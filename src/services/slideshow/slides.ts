import type { Context } from 'lintel'
import type { Handlers, UpdateSlideInput, UpdateSlideRefusals } from '../../../generated/slideshow/service.js'
import { decodeImageData, hasImage, quote } from './price.js'
import { inTurn } from './render/queue.js'
import { type Deck, renderSlide } from './render/slide.js'
import type { BrandColors } from './render/theme.js'
import type { Slide, SlideContext } from './types.js'

interface Rendered {
  position: number
  slide: Slide
  png: Uint8Array
}

type PaidTools = Handlers<{ colors: BrandColors; slides: Rendered[] }, Rendered>['tools']

// Ids are checked before a handler runs. Each not_found here is for something deleted since.

async function pictureOf({ imageId, imageData }: Slide, context: SlideContext): Promise<Uint8Array | undefined> {
  if (imageData !== undefined) return decodeImageData(imageData)
  if (imageId === undefined) return undefined
  const file = await context.files.read(imageId)
  if (!file) throw context.refuse('not_found', { resource: 'image' })
  return file.bytes
}

async function colorsOf(brandId: string | undefined, { sql, refuse }: SlideContext): Promise<BrandColors> {
  if (brandId === undefined) return {}
  const [brand] = await sql<{ colors: BrandColors }>`select colors from brands where id = ${brandId}`
  if (!brand) throw refuse('not_found', { resource: 'brand' })
  return brand.colors
}

async function deckOf(
  { slideshowId, position }: UpdateSlideInput,
  context: Context<UpdateSlideRefusals>,
): Promise<Deck> {
  const [deck] = await context.sql<Deck>`
    select title, colors, slide_count as "slideCount" from slideshows where id = ${slideshowId}`
  if (!deck) throw context.refuse('not_found', { resource: 'slideshow' })
  if (position > deck.slideCount) throw context.refuse('no_such_slide', { position, slideCount: deck.slideCount })
  return deck
}

async function render(deck: Deck, position: number, slide: Slide, context: SlideContext): Promise<Rendered> {
  const picture = await pictureOf(slide, context)
  const png = await renderSlide({ deck, position, title: slide.title, text: slide.text, picture }, context.signal)
  return { position, slide, png }
}

async function keep(slideshowId: string, { position, slide, png }: Rendered, context: SlideContext): Promise<void> {
  const fileId = await context.files.store({ bytes: png, contentType: 'image/png' })
  await context.sql`
    insert into slides (slideshow_id, position, title, text, has_image, image_id, file_id)
    values (
      ${slideshowId}, ${position}, ${slide.title}, ${slide.text ?? null},
      ${hasImage(slide)}, ${slide.imageId ?? null}, ${fileId}
    )`
}

export const createSlideshow: PaidTools['create_slideshow'] = {
  cost: ({ slides }, context) => quote(slides, context),

  async prepare({ title, slides, brandId }, context) {
    const deck = { title, colors: await colorsOf(brandId, context), slideCount: slides.length }
    const rendered: Rendered[] = []
    await inTurn(context, async () => {
      for (const [index, slide] of slides.entries()) {
        rendered.push(await render(deck, index + 1, slide, context))
        context.progress(index + 1, slides.length, `Rendered slide ${index + 1} of ${slides.length}`)
      }
    })
    return { colors: deck.colors, slides: rendered }
  },

  async commit({ title, brandId }, context, { colors, slides }) {
    const slideshowId = crypto.randomUUID()
    await context.sql`
      insert into slideshows (id, title, brand_id, colors, slide_count)
      values (${slideshowId}, ${title}, ${brandId ?? null}, ${colors}, ${slides.length})`
    for (const slide of slides) await keep(slideshowId, slide, context)
    return { slideshowId, slideCount: slides.length, creditsSpent: context.cost }
  },
}

export const updateSlide: PaidTools['update_slide'] = {
  async cost(input, context) {
    await deckOf(input, context)
    return quote([input], context, input.position)
  },

  async prepare(input, context) {
    const deck = await deckOf(input, context)
    const rendered = await inTurn(context, () => render(deck, input.position, input, context))
    context.progress(1, 1, `Rendered slide ${input.position}`)
    return rendered
  },

  async commit({ slideshowId, position }, context, rendered) {
    const { sql, files, refuse, cost } = context
    // Locks the slideshow, so that the next statement sees the file of whichever change came before this one.
    const { count } = await sql`update slideshows set updated_at = clock_timestamp() where id = ${slideshowId}`
    if (count === 0) throw refuse('not_found', { resource: 'slideshow' })
    const replaced = await sql<{ file_id: string }>`
      delete from slides where slideshow_id = ${slideshowId} and position = ${position} returning file_id`
    await files.remove(replaced.map((slide) => slide.file_id))
    await keep(slideshowId, rendered, context)
    return { slideshowId, position, creditsSpent: cost }
  },
}
