import { exportJWK, generateKeyPair, SignJWT } from 'jose'
import { serveLocally } from './local-server.js'

/**
 * An outside authorization server on a loopback port. Its code is the access token, and with `signsIn` the ID token, so
 * a test chooses the claims.
 */
export async function serveIssuer({ signsIn = false } = {}) {
  const { publicKey, privateKey } = await generateKeyPair('RS256')
  const keys = [{ ...(await exportJWK(publicKey)), kid: 'first' }]
  const routes = {
    '/pool/.well-known/openid-configuration': () => ({
      issuer: url,
      authorization_endpoint: `${origin}/authorize`,
      token_endpoint: `${origin}/token`,
      registration_endpoint: `${origin}/register`,
      jwks_uri: `${origin}/keys`,
      response_types_supported: ['code'],
      subject_types_supported: ['public'],
      id_token_signing_alg_values_supported: ['RS256'],
      code_challenge_methods_supported: ['S256'],
    }),
    '/keys': () => ({ keys }),
    '/register': (body) => ({ ...JSON.parse(body), client_id: 'agent' }),
    '/token': (body) => {
      const code = new URLSearchParams(body).get('code')
      return { token_type: 'Bearer', access_token: code, id_token: signsIn ? code : undefined }
    },
  }
  const { origin, close } = await serveLocally(async (request, response) => {
    const answer = routes[request.url]?.((await request.toArray()).join(''))
    response.writeHead(answer ? 200 : 404, { 'content-type': 'application/json' }).end(JSON.stringify(answer ?? {}))
  })
  const url = `${origin}/pool`
  const sign = (claims) =>
    new SignJWT({ iss: url, jti: crypto.randomUUID(), ...claims })
      .setProtectedHeader({ alg: 'RS256', kid: 'first' })
      .setIssuedAt()
      .setExpirationTime('1h')
      .sign(privateKey)
  return { url, sign, close }
}
