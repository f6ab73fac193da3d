import { createHash, randomUUID } from 'node:crypto'
import type { FileRules } from '../../definition/definition.js'
import { readFile, readSizes, removeFiles, saveFile } from '../../store/files.js'
import type { Session } from '../../store/session.js'
import { isUuid } from '../../store/uuid.js'
import { Refusal, Refused } from '../refusal.js'
import type { FileContent, FileLink, Files } from '../service.js'
import type { FileLinks } from './links.js'

/** Publishing the same bytes again reuses their row, so repeated exports do not eat the quota. */
function contentId(accountId: string, { contentType, bytes }: FileContent): string {
  const hex = createHash('sha256').update(`${accountId} ${contentType} `).update(bytes).digest('hex')
  return hex.replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5')
}

export function filesFor(declared: FileRules | null, links: FileLinks, session: Session): Files {
  const { accountId } = session.caller

  function rules(): FileRules {
    if (declared) return declared
    throw new Error('This service keeps no files. Add "files: {}" to its spec.')
  }

  function assertWritable(): void {
    if (!session.allowsWrites) throw new Error('Files are changed in an acting handler or in commit, not before.')
  }

  async function save(id: string, file: Parameters<typeof saveFile>[1]): Promise<void> {
    if ((file.bytes?.length ?? 0) > rules().maxBytes) throw new Refused(new Refusal('file_too_large'))
    const [result] = await session.asOwner(saveFile({ accountId, id }, file, rules().quotaBytes))
    if (!result?.saved) throw new Refused(new Refusal('storage_full'))
  }

  function link(id: string, { filename }: { filename?: string } = {}): FileLink {
    return links.issue({ method: 'GET', accountId, id, filename: filename ?? null }, rules().linkLifetimeMs)
  }

  return {
    link,
    async store({ bytes, contentType }) {
      assertWritable()
      const id = randomUUID()
      await save(id, { bytes, contentType, expiresAt: null })
      return id
    },
    async read(id) {
      return isUuid(id) ? (await session.asOwner(readFile({ accountId, id })))[0] : undefined
    },
    async sizes(ids) {
      const files = await session.asOwner(readSizes(accountId, ids.filter(isUuid)))
      return new Map(files.map(({ id, size }) => [id, size]))
    },
    async publish(file) {
      const id = contentId(accountId, file)
      const published = link(id, file)
      await save(id, { bytes: file.bytes, contentType: file.contentType, expiresAt: published.expiresAt })
      return published
    },
    async createUpload({ contentType }) {
      assertWritable()
      const id = randomUUID()
      const upload = links.issue({ method: 'PUT', accountId, id, filename: null }, rules().uploadLifetimeMs)
      await save(id, { bytes: null, contentType, expiresAt: upload.expiresAt })
      return { id, ...upload }
    },
    async remove(ids) {
      assertWritable()
      await session.asOwner(removeFiles(accountId, ids.filter(isUuid)))
    },
  }
}
