import { loadSharp } from './libraries.js'
import { step } from './queue.js'

/** 13⅓ by 7½ inches, the usual widescreen slide. */
const PAGE = { width: 960, height: 540 }
/** What a page adds to the file beside its picture, generously. */
const PAGE_OVERHEAD_BYTES = 4096

/** From best to smallest. Ordinary slides all get the first. */
const GRADES = [
  { width: 1920, quality: 90, chromaSubsampling: '4:4:4' },
  { width: 1920, quality: 75, chromaSubsampling: '4:2:0' },
  { width: 1440, quality: 60, chromaSubsampling: '4:2:0' },
  { width: 960, quality: 40, chromaSubsampling: '4:2:0' },
]

export interface PdfPlan {
  title: string
  pageCount: number
  /** The PNG of a page, counted from 1. */
  readPage(position: number): Promise<Uint8Array>
  maxBytes: number
}

/** A PDF holds a JPEG as it is, whereas a PNG would be decoded and packed again on the event loop. */
async function toJpeg(png: Uint8Array, maxBytes: number): Promise<Uint8Array> {
  const sharp = await loadSharp()
  let jpeg = png
  for (const { width, ...options } of GRADES) {
    jpeg = await sharp(png).resize({ width }).jpeg(options).toBuffer()
    if (jpeg.length <= maxBytes) break
  }
  // pdf-lib reads from the start of the underlying ArrayBuffer, which a Buffer may share.
  return new Uint8Array(jpeg)
}

export async function renderPdf(plan: PdfPlan, signal: AbortSignal): Promise<Uint8Array> {
  const { PDFDocument } = await import('pdf-lib')
  // Without dates, the same slides give the same bytes, and exporting again takes no more of the quota.
  const pdf = await PDFDocument.create({ updateMetadata: false })
  pdf.setTitle(plan.title)
  let room = plan.maxBytes - plan.pageCount * PAGE_OVERHEAD_BYTES

  for (let position = 1; position <= plan.pageCount; position++) {
    const png = await plan.readPage(position)
    const share = room / (plan.pageCount - position + 1)
    const jpeg = await step(() => toJpeg(png, share), signal)
    room -= jpeg.length
    pdf.addPage([PAGE.width, PAGE.height]).drawImage(await pdf.embedJpg(jpeg), PAGE)
  }
  return pdf.save()
}
