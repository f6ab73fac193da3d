import { Readable } from 'node:stream'
import type { Definition, FileRules } from '../../definition/definition.js'
import { Line } from '../../store/fairness/line.js'
import { PART_BYTES } from '../../store/files.js'
import type { Queries } from '../../store/queries.js'
import { findAwaitedUpload, Upload, type UploadOutcome } from '../../store/uploads.js'
import type { Place } from '../fairness/places.js'
import type { Turns } from '../fairness/turns.js'
import { refuserFor } from '../handler-refusals.js'
import { declaresMoreThan, streamBody } from '../http/body.js'
import type { Incoming } from '../http/incoming.js'
import type { Reply } from '../http/reply.js'
import { outageRefusal, Refusal } from '../refusal.js'
import type { Hooks } from '../service.js'
import type { Permit } from './links.js'

/** What upload tools send when they are not told the type. */
const UNSTATED_TYPES = ['', 'application/octet-stream', 'application/x-www-form-urlencoded']
/** `checkUpload` and the database each handle a file whole, so few are finished at once. */
const FINISHED_AT_ONCE = 4
/** The parts of an upload are kept this much longer than it may take to arrive, for its check. */
const SPARE_LIFETIME_MS = 10 * 60_000

export class Uploads {
  /** A link takes one PUT at a time. */
  private readonly arriving = new Set<string>()
  private readonly finishing = new Line(FINISHED_AT_ONCE)

  constructor(
    private readonly definition: Definition,
    private readonly turns: Turns,
    private readonly hooks: Hooks,
  ) {}

  async receive(permit: Permit, incoming: Incoming, place: Place, queries: Queries): Promise<Reply | Refusal> {
    if (this.arriving.has(permit.id)) return new Refusal('invalid_link')
    const mostInMemory = Math.min(PART_BYTES, Number(incoming.headers['content-length'] ?? PART_BYTES))
    // A part is there twice while it is being sent on.
    if (!place.tryToHold('transfers', 2 * mostInMemory)) return outageRefusal('overloaded', this.definition)
    this.arriving.add(permit.id)
    try {
      return await this.store(permit, incoming, queries)
    } finally {
      this.arriving.delete(permit.id)
      place.hold('transfers', 0)
    }
  }

  private async store(permit: Permit, incoming: Incoming, queries: Queries): Promise<Reply | Refusal> {
    const { definition, turns } = this
    const { files, http } = definition
    const { maxBytes } = files as FileRules
    const [awaited] = await queries.run(findAwaitedUpload(permit))
    if (!awaited) return new Refusal('invalid_link')

    const { contentType } = awaited
    const statedType = (incoming.headers['content-type'] ?? '').replace(/;.*/, '').trim().toLowerCase()
    if (!UNSTATED_TYPES.includes(statedType) && !contentType.toLowerCase().startsWith(statedType)) {
      return new Refusal('unsupported_media_type', { values: { expected: contentType } })
    }
    if (declaresMoreThan(incoming, maxBytes)) return new Refusal('file_too_large')

    // A file may arrive as slowly, byte for byte, as a message.
    const timeoutMs = http.bodyTimeoutMs * Math.ceil(maxBytes / http.maxBodyBytes)
    const body = incoming.takeBody(true)
    const upload = new Upload(queries, timeoutMs + SPARE_LIFETIME_MS)
    try {
      const problem = await streamBody(
        Buffer.isBuffer(body) ? Readable.from([body]) : body,
        maxBytes,
        timeoutMs,
        (chunk) => {
          upload.add(chunk)
          return !upload.hasFullPart || turns.take(permit.accountId, PART_BYTES).then(() => upload.storePart())
        },
      )
      if (problem) return new Refusal(problem === 'too-large' ? 'file_too_large' : 'body_timeout')
      const outcome = await this.checkAndKeep(upload, permit, contentType)
      return outcome === 'received' ? { status: 204, headers: {}, body: null } : new Refusal(outcome)
    } finally {
      await upload.deleteParts()
    }
  }

  private async checkAndKeep(upload: Upload, permit: Permit, contentType: string): Promise<UploadOutcome> {
    const { hooks, definition } = this
    const { errors, quotaBytes } = definition.files as FileRules
    const ticket = this.finishing.join(permit.accountId)
    try {
      await ticket.wait
      await hooks.checkUpload?.({ bytes: await upload.readWhole(), contentType }, { refuse: refuserFor(errors) })
      return await upload.keepAs(permit, quotaBytes)
    } finally {
      ticket.leave()
    }
  }
}
