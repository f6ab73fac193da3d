import type { Statement } from './connection.js'
import { release } from './functions.js'

export interface FileAddress {
  accountId: string
  id: string
}

export interface StoredFile {
  contentType: string
  bytes: Uint8Array
}

export function saveFile(
  { accountId, id }: FileAddress,
  file: { contentType: string; bytes: Uint8Array | null; expiresAt: Date | null },
  quotaBytes: number,
): Statement<{ saved: boolean }> {
  return (sql) => sql`
    select ${release(sql)}.save_file(${accountId}, ${id}, ${file.contentType}, ${file.bytes}, ${file.expiresAt}, ${quotaBytes}) as saved`
}

export function readFile({ accountId, id }: FileAddress): Statement<StoredFile> {
  return (sql) => sql`
    select content_type as "contentType", bytes from lintel.files
    where id = ${id} and account_id = ${accountId} and bytes is not null`
}

export function readSizes(accountId: string, ids: string[]): Statement<{ id: string; size: number }> {
  return (sql) => sql`
    select id, size from lintel.files where account_id = ${accountId} and id = any(${ids}::uuid[]) and bytes is not null`
}

export function removeFiles(accountId: string, ids: string[]): Statement {
  return (sql) => sql`delete from lintel.files where account_id = ${accountId} and id = any(${ids}::uuid[])`
}

export function findAwaitedUpload({ accountId, id }: FileAddress): Statement<{ contentType: string }> {
  return (sql) => sql`
    select content_type as "contentType" from lintel.files
    where id = ${id} and account_id = ${accountId} and bytes is null`
}

export function receiveUpload(
  { accountId, id }: FileAddress,
  bytes: Uint8Array,
  quotaBytes: number,
): Statement<{ outcome: 'received' | 'storage_full' | 'invalid_link' }> {
  return (sql) => sql`select ${release(sql)}.receive_upload(${accountId}, ${id}, ${bytes}, ${quotaBytes}) as outcome`
}
