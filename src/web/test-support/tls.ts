import { execFileSync } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { request } from 'node:https'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'

/** A new key, and a certificate for 127.0.0.1 that it signs itself. */
export function selfSigned() {
  const cwd = mkdtempSync(join(tmpdir(), 'lintel-tls-'))
  const subject = '-subj /CN=test -addext subjectAltName=IP:127.0.0.1'
  const command = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes ${subject} -keyout key -out cert`
  try {
    execFileSync('openssl', command.split(' '), { cwd, stdio: 'pipe' })
    return { key: readFileSync(join(cwd, 'key')), cert: readFileSync(join(cwd, 'cert')) }
  } finally {
    rmSync(cwd, { recursive: true })
  }
}

/** A fetch that trusts this certificate alone. Node's own can be given one only at start. */
export function fetchTrusting({ cert }) {
  return async (address, init) => {
    const sent = new Request(address, init)
    const body = Buffer.from(await sent.arrayBuffer())
    const options = { method: sent.method, headers: Object.fromEntries(sent.headers), ca: cert }
    const answer = await new Promise((resolve, reject) =>
      request(sent.url, options, resolve).on('error', reject).end(body),
    )
    const headers = Object.entries(answer.headersDistinct).flatMap(([name, all]) => all.map((one) => [name, one]))
    return new Response(await buffer(answer), { status: answer.statusCode, headers })
  }
}
