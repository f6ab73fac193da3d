import { Client as ClientV2, StreamableHTTPClientTransport as TransportV2 } from '@modelcontextprotocol/client'
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js'
import { StreamableHTTPClientTransport as TransportV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { Client as EarlyClient } from 'mcp-sdk-1.10/client/index.js'
import { StreamableHTTPClientTransport as EarlyTransport } from 'mcp-sdk-1.10/client/streamableHttp.js'
import { expect } from 'vitest'
import { sdkCredentials } from './app.js'

export const SDKS = [
  { name: 'SDK 1.10', Client: EarlyClient, Transport: EarlyTransport },
  { name: 'SDK 1.32', Client: ClientV1, Transport: TransportV1 },
  { name: 'SDK 2.x', Client: ClientV2, Transport: TransportV2, isV2: true },
  { name: 'SDK 2.x pinned', Client: ClientV2, Transport: TransportV2, isV2: true, pin: '2026-07-28' },
]

/**
 * Takes an official client from a bare 401 to a connection. `answer` plays the person: it is given the authorization
 * URL, and resolves to the URL that the browser comes back with.
 */
export async function signInWith({ Client, Transport, isV2, pin }, url, answer, options = {}) {
  const authProvider = sdkCredentials(options.redirectUrl ?? 'http://127.0.0.1:8976/callback')
  const { kept } = authProvider
  const newTransport = () => new Transport(new URL(url), { authProvider, fetch: options.fetch })
  const newClient = () => new Client({ name: 'test', version: '1' }, pin && { versionNegotiation: { mode: { pin } } })
  async function consent(answerAgain = answer) {
    const { searchParams } = await answerAgain(kept.authorizationUrl)
    delete kept.authorizationUrl
    await newTransport().finishAuth(isV2 ? searchParams : searchParams.get('code'))
  }

  await expect(newClient().connect(newTransport())).rejects.toThrow(/Unauthorized/i)
  await consent()
  const client = newClient()
  await client.connect(newTransport())
  const whoami = async () => (await client.callTool({ name: 'whoami', arguments: {} })).structuredContent
  return { client, consent, kept, whoami }
}
