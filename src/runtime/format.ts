import { FORMAT } from '../definition/definition.js'
import { LintelError } from '../store/errors.js'
import type { Service } from './service.js'

/** Every way in calls this first: of another format's output, only `format` and `folder` can be read. */
export function assertCurrentFormat(service: Service): void {
  const { format, folder } = (service?.definition ?? {}) as { format?: unknown; folder?: unknown }
  if (format === FORMAT) return
  if (format === undefined) throw new LintelError('setup', 'That is not a service. Pass what defineService returns.')
  throw new LintelError(
    'setup',
    `generated/${folder} has format ${format}, and this version of Lintel reads format ${FORMAT}. Run "lintel generate".`,
  )
}
