import { randomUUID } from 'node:crypto'
import { findAwaitedUpload, readFile, receiveUpload } from '../../store/files.js'
import { isUuid } from '../../store/uuid.js'
import { refuserFor } from '../calls/handler-refusals.js'
import type { FileRules } from '../definition.js'
import { refusalForFailure } from '../failure.js'
import { declaresMoreThan, limitLingering, readBody } from '../http/body.js'
import type { Incoming } from '../http/incoming.js'
import { type Reply, refusalReply, toResponse } from '../http/reply.js'
import { outageRefusal, Refusal, Refused } from '../refusal.js'
import type { Runtime } from '../runtime.js'
import type { Permit } from './links.js'

/** The link is the credential, so any page that holds one may use it. */
const HEADERS = {
  'access-control-allow-origin': '*',
  'access-control-allow-methods': 'GET, PUT',
  'access-control-allow-headers': 'Content-Type',
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cache-control': 'private, no-cache',
}
/** Anything else could run script on the origin that Settings lives on. */
const SAFE_INLINE = /^(image\/(png|jpeg|webp|gif|avif)|application\/pdf)$/
/** What upload tools send when they are not told the type. */
const UNSTATED_TYPES = ['', 'application/octet-stream', 'application/x-www-form-urlencoded']

/** Files being uploaded here. A link takes one PUT at a time, or a single one could fill the memory. */
const uploading = new Set<string>()

function disposition(isInline: boolean, filename: string | null): string {
  const kind = isInline ? 'inline' : 'attachment'
  if (filename === null) return kind
  const encoded = encodeURIComponent(filename.toWellFormed()).replace(
    /['()*]/g,
    (character) => `%${character.charCodeAt(0).toString(16)}`,
  )
  return `${kind}; filename*=UTF-8''${encoded}`
}

async function download({ database }: Runtime, permit: Permit): Promise<Reply | Refusal> {
  const [file] = await database.guard(readFile(permit)(database.sql))
  if (!file) return new Refusal('invalid_link')
  const isInline = SAFE_INLINE.test(file.contentType)
  const headers = {
    'content-type': file.contentType,
    'content-disposition': disposition(isInline, permit.filename),
    ...(isInline ? {} : { 'content-security-policy': "default-src 'none'; sandbox" }),
  }
  return { status: 200, headers, body: file.bytes }
}

async function upload(runtime: Runtime, permit: Permit, incoming: Incoming): Promise<Reply | Refusal> {
  const { database, definition, handlers } = runtime
  const { maxBytes, quotaBytes, errors } = definition.files as FileRules
  const [awaited] = await database.guard(findAwaitedUpload(permit)(database.sql))
  if (!awaited) return new Refusal('invalid_link')

  const { contentType } = awaited
  const statedType = (incoming.headers['content-type'] ?? '').replace(/;.*/, '').trim().toLowerCase()
  if (!UNSTATED_TYPES.includes(statedType) && !contentType.toLowerCase().startsWith(statedType)) {
    return new Refusal('unsupported_media_type', { values: { expected: contentType } })
  }
  if (declaresMoreThan(incoming, maxBytes)) return new Refusal('file_too_large')
  // A file may arrive as slowly, byte for byte, as a message.
  const timeoutMs = definition.http.bodyTimeoutMs * Math.ceil(maxBytes / definition.http.maxBodyBytes)
  const bytes = await readBody(incoming, maxBytes, timeoutMs)
  if (bytes === 'too-large') return new Refusal('file_too_large')
  if (bytes === 'too-slow') return new Refusal('body_timeout')

  await handlers.checkUpload?.({ bytes, contentType }, { refuse: refuserFor(errors) })
  const [result] = await database.guard(receiveUpload(permit, bytes, quotaBytes)(database.sql))
  return result?.outcome === 'received'
    ? { status: 204, headers: {}, body: null }
    : new Refusal(String(result?.outcome))
}

async function answer(runtime: Runtime, token: string, incoming: Incoming): Promise<Reply | Refusal> {
  if (incoming.method === 'OPTIONS') return { status: 204, headers: {}, body: null }
  const permit = runtime.links.verify(token)
  const method = incoming.method === 'HEAD' ? 'GET' : incoming.method
  if (permit?.method !== method || !isUuid(permit.id)) return new Refusal('invalid_link')
  if (runtime.inFlight > runtime.definition.http.maxInFlight) return outageRefusal('overloaded', runtime.definition)
  if (method === 'GET') return download(runtime, permit)

  if (uploading.has(permit.id)) return new Refusal('invalid_link')
  uploading.add(permit.id)
  return upload(runtime, permit, incoming).finally(() => uploading.delete(permit.id))
}

export async function serveFile(runtime: Runtime, token: string, incoming: Incoming): Promise<Response> {
  runtime.inFlight++
  const outcome = await answer(runtime, token, incoming).catch((error: unknown) =>
    error instanceof Refused ? error.refusal : refusalForFailure(error, runtime, randomUUID()),
  )
  runtime.inFlight--
  limitLingering(incoming, runtime.definition.http.bodyTimeoutMs)
  return toResponse(outcome instanceof Refusal ? refusalReply(outcome, runtime.definition) : outcome, HEADERS)
}
