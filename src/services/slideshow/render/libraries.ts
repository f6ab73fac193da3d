import type { Renderer } from '@takumi-rs/core'
import type sharpType from 'sharp'

/** The libraries load at first use, so that the server starts fast and small. */
function once<T>(load: () => Promise<T>): () => Promise<T> {
  let loaded: Promise<T> | undefined
  return () => {
    loaded ??= load()
    return loaded
  }
}

export const loadSharp = once(async (): Promise<typeof sharpType> => {
  const { default: sharp } = await import('sharp')
  // No other decoder, such as SVG's, ever sees a caller's bytes.
  sharp.block({ operation: ['VipsForeignLoad'] })
  sharp.unblock({ operation: ['VipsForeignLoadPngBuffer', 'VipsForeignLoadJpegBuffer', 'VipsForeignLoadWebpBuffer'] })
  sharp.cache(false)
  sharp.concurrency(1)
  return sharp
})

/** Takumi lays out and draws on the thread pool, and knows only the fonts that it is given. */
export const loadRenderer = once(async (): Promise<Renderer> => {
  const { Renderer } = await import('@takumi-rs/core')
  return new Renderer({ cacheMaxBytes: 0 })
})
