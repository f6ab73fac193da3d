import { findFlaw } from './render/pictures.js'
import type { Slide, SlideContext } from './types.js'

const CREDITS_PER_SLIDE = 1
const CREDITS_PER_IMAGE = 1

export function hasImage({ imageId, imageData }: Slide): boolean {
  return imageId !== undefined || imageData !== undefined
}

export function decodeImageData(imageData: string): Buffer {
  return Buffer.from(imageData.replace(/^\s*data:[^,]*,/i, ''), 'base64')
}

/** The one price of slides, for estimates and charges alike. Refuses slides that could not be rendered. */
export async function quote(slides: Slide[], context: SlideContext, firstPosition = 1): Promise<number> {
  const { files, refuse, signal } = context
  const imageIds = slides.flatMap(({ imageId }) => imageId ?? [])
  const uploaded = imageIds.length > 0 ? await files.sizes(imageIds) : new Map()

  for (const [index, { imageId, imageData }] of slides.entries()) {
    const position = firstPosition + index
    if (imageId !== undefined && imageData !== undefined) throw refuse('two_images', { position })
    if (imageId !== undefined && !uploaded.has(imageId.toLowerCase())) throw refuse('image_not_uploaded', { position })
    if (imageData === undefined) continue
    signal.throwIfAborted()
    const flaw = await findFlaw(decodeImageData(imageData))
    if (flaw === 'unreadable') throw refuse('invalid_image_data', { position })
    if (flaw) throw refuse('image_data_too_large', { position, ...flaw })
  }
  return slides.length * CREDITS_PER_SLIDE + slides.filter(hasImage).length * CREDITS_PER_IMAGE
}
