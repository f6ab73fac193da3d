import { crc32 } from 'node:zlib'
import sharp from 'sharp'

export const solid = (background, width = 64, height = 48) =>
  sharp({ create: { width, height, channels: 4, background } })

/** Seeded, and as hard to compress as a picture gets. */
export function noise(width, height) {
  let state = 1
  const pixels = Buffer.alloc(width * height * 3).map(() => {
    state = (state * 48271) % 2147483647
    return state >> 8
  })
  return sharp(pixels, { raw: { width, height, channels: 3 } })
}

/** A tiny PNG whose header claims this size. */
export async function claiming(width, height) {
  const png = await solid('red').png().toBuffer()
  png.writeUInt32BE(width, 16)
  png.writeUInt32BE(height, 20)
  png.writeUInt32BE(crc32(png.subarray(12, 29)), 29)
  return png
}

export async function pixelsOf(image) {
  const { data, info } = await sharp(image).removeAlpha().raw().toBuffer({ resolveWithObject: true })
  const { width, height } = info
  const rgbAt = (x, y) => data.readUIntBE((y * width + x) * 3, 3)

  /** How many pixels of a region pass a test of their 0xRRGGBB value. */
  function count(test, { left = 0, top = 0, right = width, bottom = height } = {}) {
    let found = 0
    for (let y = top; y < bottom; y++) for (let x = left; x < right; x++) if (test(rgbAt(x, y))) found++
    return found
  }
  return { width, height, rgbAt, count }
}
