import { SetupError } from '../config/document.js'
import type { Outcome } from '../run/runner.js'
import type { Secrets } from '../secrets.js'
import { CutShort, Failure, Skip, Warning } from '../verdict.js'
import { describeReply, excerpt } from '../wire/evidence.js'
import { type HttpRequest, NoReply } from '../wire/http.js'
import { Shell } from './commands.js'
import type { Result } from './report.js'

const sentOf = ({ method, url, body }: HttpRequest): string => body || `${method} ${url}`

export function resultOf({ id, check, note, verdict, doubt, durationMs }: Outcome, secrets: Secrets): Result {
  const show = (text: string | undefined): string | undefined => text && excerpt(text, secrets)
  const common = { id: excerpt(id, secrets), rule: check.rule, durationMs }
  if (!verdict) return { ...common, status: 'passed', note: show(note) }
  if (verdict instanceof Skip) {
    const { message, cure: needs, group, reply } = verdict
    const received = show(reply && describeReply(reply))
    const incomplete = verdict instanceof CutShort || undefined
    return { ...common, status: 'skipped', note: show(message), needs, group: show(group), received, incomplete }
  }
  if (verdict instanceof Failure) {
    const { expected, received, reply } = verdict
    return {
      ...common,
      status: verdict instanceof Warning || doubt ? 'warning' : 'failed',
      note:
        (verdict instanceof Warning ? undefined : doubt) ??
        (check.usesUp && `To repeat it, first restore ${check.usesUp}.`),
      sent: show(reply && sentOf(reply.request)),
      expected: show(expected),
      received: show([received, reply && describeReply(reply)].filter(Boolean).join('. The answer: ')),
    }
  }
  const expected = verdict instanceof SetupError ? 'the hook to succeed' : 'an answer that the kit can read'
  const isGone = verdict instanceof NoReply && verdict.code === 'ECONNREFUSED'
  const asked =
    verdict instanceof NoReply ? `. The request: ${verdict.request.method} ${verdict.request.body ?? ''}` : ''
  return {
    ...common,
    status: 'failed',
    expected,
    received: show(
      `${verdict.message}${isGone ? '. The server has stopped, at this request or the one before' : ''}${asked}`,
    ),
  }
}

/** The commands that repeat a failure. A curl line with a key that the kit made up is of no use to anybody. */
export function commandsFor(
  secrets: Secrets,
  rerunWords: string[],
  repeatable: Failure | undefined,
): Pick<Result, 'rerun' | 'curl' | 'variables'> {
  const [forRerun, forCurl] = [new Shell(secrets), new Shell(secrets)]
  const rerun = forRerun.command(rerunWords)
  const line = repeatable?.reply && forCurl.curl(repeatable.reply.request)
  const curl = [...forCurl.variables].every((name) => secrets.meaningOf(name)) ? line : undefined
  const names = [...forRerun.variables, ...(curl ? forCurl.variables : [])]
  const variables = Object.fromEntries(names.map((name) => [name, secrets.meaningOf(name) as string]))
  return { rerun, curl, variables: names.length > 0 ? variables : undefined }
}
