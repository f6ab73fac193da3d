import { existsSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { isObject, listOf } from '../json.js'
import type { Secrets } from '../secrets.js'
import { SetupError, Source } from './document.js'
import { type Environment, substitute } from './environment.js'
import { type Target, type TargetFile, targetOf } from './target.js'

/** As much of a target as is known before any key is made or any hook runs. */
export type Address = Pick<Target, 'urls' | 'headers' | 'timeoutMs' | 'contractFile'>

const isWebAddress = (url: string): boolean => /^https?:$/.test(URL.parse(url)?.protocol ?? '')

export function readAddress(given: string, env: Environment, secrets: Secrets): Address {
  const file = existsSync(given) ? writtenIn(given, env, secrets) : { url: given }
  const urls = listOf(file.url)
  if (urls.length === 0) throw new SetupError(`--wait comes before the setup hook, so ${given} itself needs the url.`)
  const address = targetOf(file, secrets)
  const wrong = urls.find((url) => !isWebAddress(url))
  if (wrong !== undefined)
    throw new SetupError(`${wrong} is neither a file nor a URL that starts with http:// or https://.`)
  return address
}

function writtenIn(path: string, env: Environment, secrets: Secrets): TargetFile {
  const source = Source.read(path)
  const { url, contract, headers, timeout, keys } = (isObject(source.value) ? source.value : {}) as TargetFile
  const context = { env, secrets, mistakes: [] }
  const file = substitute({ url, contract, headers, timeout }, context) as TargetFile
  const texts = [
    ...listOf(file.url),
    ...listOf(file.contract),
    ...listOf(file.timeout),
    ...Object.values(file.headers ?? {}),
  ]
  source.assertNone(context.mistakes)
  if (texts.some((text) => typeof text !== 'string')) {
    throw new SetupError(`${path}: url, contract, timeout and each of headers must be text.`)
  }
  // Only to mask them, and to tell a header that carries the key from a gateway's.
  const primary = listOf<unknown>(substitute(keys?.primary, context))
    .map((key) => (isObject(key) ? key.token : key))
    .filter((token) => typeof token === 'string')
  return { ...file, keys: { primary }, contract: file.contract && resolve(dirname(path), file.contract) }
}
