import { send } from './wire.js'

export const FIXTURES_TOKEN = 'a-fixtures-token-of-32-characters'
export const WITH_FIXTURES = { fixturesToken: FIXTURES_TOKEN }

/** A request to the route for fixtures, with the token unless told otherwise. */
export const askFixtures = ({ origin }, method, path = '', { token = FIXTURES_TOKEN, headers, body } = {}) =>
  send(`${origin}/fixtures${path}`, {
    method,
    body,
    headers: { authorization: token && `Bearer ${token}`, ...headers },
  })

export async function borrow(server) {
  const { status, json, text } = await askFixtures(server, 'POST')
  if (status !== 201) throw new Error(text)
  return { ...json, remove: () => askFixtures(server, 'DELETE', `/${json.id}`) }
}
