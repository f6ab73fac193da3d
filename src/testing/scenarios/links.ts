import type { Upload } from '../../definition/scenarios.js'
import type { Fetch } from '../../server/agent.js'
import { shown, unmet } from './expectations.js'
import { valuesAt } from './values.js'

/** How a file of each type begins, in hex. */
const SIGNATURES = new Map([
  ['image/png', /^89504e470d0a1a0a/],
  ['image/jpeg', /^ffd8ff/],
  ['image/webp', /^52494646.{8}57454250/],
  ['application/pdf', /^255044462d/],
])
const SIGNATURE_BYTES = 12

function requestTo(link: unknown, init?: RequestInit): Request {
  if (typeof link !== 'string' || !/^https?:\/\//i.test(link)) throw unmet('a whole http or https link', shown(link))
  return new Request(link, init)
}

function codeIn(body: string): unknown {
  try {
    return valuesAt(JSON.parse(body), '/error/data/code')[0]
  } catch {
    return undefined
  }
}

export async function assertUpload(fetch: Fetch, link: unknown, upload: Upload): Promise<void> {
  const { at, type, base64, text, refused } = upload
  const body = base64 === undefined ? text : Buffer.from(base64, 'base64')
  const response = await fetch(requestTo(link, { method: 'PUT', headers: { 'content-type': type }, body }))
  const { ok, status } = response
  const answer = await response.text()
  if (refused ? status >= 400 && status < 500 && codeIn(answer) === refused : ok) return
  throw unmet(
    `the PUT to ${at} to be ${refused ? `refused with ${refused}` : 'accepted'}`,
    `${status} ${answer}`.trim(),
  )
}

export async function assertDownload(fetch: Fetch, link: unknown, pointer: string, type: string): Promise<void> {
  const response = await fetch(requestTo(link))
  const body = Buffer.from(await response.arrayBuffer())
  const expected = `a file of the type ${type} from the link at ${pointer}`
  if (response.status !== 200) throw unmet(expected, `${response.status} ${shown(body.toString())}`)
  const given = response.headers.get('content-type')?.replace(/;.*/, '').trim().toLowerCase()
  if (given !== type) throw unmet(expected, `the type ${given ?? 'left out'}`)
  const start = body.toString('hex', 0, SIGNATURE_BYTES)
  if (start === '') throw unmet(expected, 'an empty body')
  if (SIGNATURES.get(type)?.test(start) === false) throw unmet(expected, `a body that begins ${start}, in hex`)
}
