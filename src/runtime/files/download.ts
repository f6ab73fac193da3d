import type { Definition } from '../../definition/definition.js'
import { type FileAddress, type FilePart, PART_BYTES, readFilePart } from '../../store/files.js'
import type { Queries } from '../../store/queries.js'
import type { Place } from '../fairness/places.js'
import type { Turns } from '../fairness/turns.js'
import type { Reply } from '../http/reply.js'
import { outageRefusal, Refusal } from '../refusal.js'
import type { Permit } from './links.js'

/** Anything else could run script on the origin that Settings lives on. */
const SAFE_INLINE = /^(image\/(png|jpeg|webp|gif|avif)|application\/pdf)$/

function disposition(isInline: boolean, filename: string | null): string {
  const kind = isInline ? 'inline' : 'attachment'
  if (filename === null) return kind
  const encoded = encodeURIComponent(filename.toWellFormed()).replace(
    /['()*]/g,
    (character) => `%${character.charCodeAt(0).toString(16)}`,
  )
  return `${kind}; filename*=UTF-8''${encoded}`
}

/** Reads a part only when the client has taken the one before, and holds no connection meanwhile. */
function streamOf(
  file: FileAddress,
  { bytes, size }: FilePart,
  queries: Queries,
  turns: Turns,
): ReadableStream<Uint8Array> {
  let sent = 0
  let next: Uint8Array | undefined = bytes
  return new ReadableStream(
    {
      async pull(controller) {
        await turns.take(file.accountId, PART_BYTES)
        const part = next ?? (await queries.run(readFilePart(file, sent)))[0]?.bytes
        next = undefined
        // The stated length tells the client that it did not get the whole file.
        if (!part) throw new Error('The file was removed during its download.')
        controller.enqueue(part)
        sent += part.length
        if (sent === size) controller.close()
      },
    },
    { highWaterMark: 0 },
  )
}

export async function download(
  { definition, turns }: { definition: Definition; turns: Turns },
  permit: Permit,
  place: Place,
  queries: Queries,
): Promise<Reply | Refusal> {
  await turns.take(permit.accountId)
  const [first] = await queries.run(readFilePart(permit, 0))
  if (!first) return new Refusal('invalid_link')
  if (!place.tryToHold('transfers', Math.min(first.size, PART_BYTES))) return outageRefusal('overloaded', definition)
  const isInline = SAFE_INLINE.test(first.contentType)
  const headers = {
    'content-type': first.contentType,
    'content-length': String(first.size),
    'content-disposition': disposition(isInline, permit.filename),
    ...(isInline ? {} : { 'content-security-policy': "default-src 'none'; sandbox" }),
  }
  return { status: 200, headers, body: first.size > PART_BYTES ? streamOf(permit, first, queries, turns) : first.bytes }
}
