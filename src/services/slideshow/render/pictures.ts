import type { RgbaImage } from '@takumi-rs/core'
import type { Sharp } from 'sharp'
import { loadSharp } from './libraries.js'
import { step } from './queue.js'

/** A progressive or interlaced file is decoded whole, so these bound the memory of one step. */
export const MAX_MEGAPIXELS = 50
const MAX_SIDE = 16_000

export interface Size {
  width: number
  height: number
}

export type Flaw = 'unreadable' | (Size & { maxMegapixels: number; maxSide: number })

async function open(bytes: Uint8Array): Promise<Sharp> {
  const sharp = await loadSharp()
  // Cameras write JPEGs that draw warnings and decode well. The pixels are counted by findFlaw, from the header.
  return sharp(bytes, { failOn: 'error', limitInputPixels: false, autoOrient: true })
}

/** Upright, in sRGB, and as large as fits the frame without cropping. */
export async function fitPicture(bytes: Uint8Array, frame: Size): Promise<RgbaImage> {
  const image = await open(bytes)
  const { width, height } = (await image.metadata()).autoOrient
  const scale = Math.min(frame.width / width, frame.height / height)
  const size = { width: Math.ceil(width * scale - 0.01) || 1, height: Math.ceil(height * scale - 0.01) || 1 }
  const fitted = image.resize({ ...size, fit: 'fill' }).toColourspace('srgb')
  return { ...size, data: await fitted.ensureAlpha().raw().toBuffer() }
}

/** Undefined for a whole PNG, JPEG or WebP of a size that is safe to decode. */
export async function findFlaw(bytes: Uint8Array): Promise<Flaw | undefined> {
  // Outside the try: a library that does not load is no fault of the file.
  await loadSharp()
  try {
    const { width, height } = (await (await open(bytes)).metadata()).autoOrient
    if (width * height > MAX_MEGAPIXELS * 1e6 || Math.max(width, height) > MAX_SIDE) {
      return { width, height, maxMegapixels: MAX_MEGAPIXELS, maxSide: MAX_SIDE }
    }
    // Only decoding shows that a file is cut short.
    await step(() => fitPicture(bytes, { width: 256, height: 256 }))
    return undefined
  } catch {
    return 'unreadable'
  }
}
