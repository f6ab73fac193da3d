import { relative } from 'node:path'
import type { Definition } from '../definition/definition.js'
import type { Settings } from '../runtime/settings.js'
import { DEMO_ACCOUNT } from '../server/demo.js'
import { LIFETIME_SECONDS } from '../store/sign-ins.js'
import { clientConfiguration } from '../web/client-configuration.js'
import { shellQuoted } from './shell.js'

export interface Started {
  service: string
  url: string
  publicUrl: string
  /** Only at the embedded database's first start. */
  demoKey: string | undefined
  /** For the embedded database's demo account. */
  signInUrl: string | undefined
}

const indented = (text: string): string => text.replace(/^/gm, '  ')

/** A call that works as it stands: a reading tool that needs no ids, or else the list of tools. */
function firstMessage({ tools, documents }: Definition): object {
  const examples = documents.contract.tools
  const [name] = Object.entries(tools).find(([, tool]) => tool.kind === 'reading' && tool.ids.length === 0) ?? []
  const request = { jsonrpc: '2.0', id: 1 }
  if (name === undefined) return { ...request, method: 'tools/list' }
  return { ...request, method: 'tools/call', params: { name, arguments: examples[name]?.example ?? {} } }
}

function firstSteps(url: string, key: string, definition: Definition): string[] {
  const curl = [
    `curl -s ${url}`,
    `-H 'Authorization: Bearer ${key}'`,
    "-H 'Content-Type: application/json'",
    `-d ${shellQuoted(JSON.stringify(firstMessage(definition)))}`,
  ]
  return [
    `The account "${DEMO_ACCOUNT}" is ready. Its key is shown only now:`,
    indented(key),
    'Call a tool:',
    indented(curl.join(' ')),
    'Or paste this into an MCP client:',
    indented(clientConfiguration(definition.name, url, key)),
  ]
}

/** Without `--no-install`, npx would fetch a stranger's package of that name wherever the kit is not installed. */
function kitStep(url: string, demoKey: string | undefined, { fixturesToken }: Settings): string[] {
  const run = `npx --no-install lintel-conformance run ${url}`
  if (fixturesToken !== null) {
    return ['Prove it with the kit, where LINTEL_FIXTURES_TOKEN is the same as here:', indented(`${run} --strict`)]
  }
  return demoKey ? ['Check it with the kit:', indented(`MCP_KEY=${demoKey} ${run}`)] : []
}

export function welcome(
  { service, url, publicUrl, demoKey, signInUrl }: Started,
  definition: Definition,
  settings: Settings,
  command: string,
): string {
  const database = settings.databaseUrl
    ? 'Postgres'
    : `the embedded database in ${relative('.', settings.dataDir) || '.'}`
  const paragraphs = [`${service} ${definition.version} is serving ${url} on ${database}.`]
  if (settings.publicUrl) paragraphs.push(`Its public URL is ${publicUrl}/mcp.`)
  else if (['0.0.0.0', '::'].includes(settings.host)) {
    paragraphs.push('Set LINTEL_PUBLIC_URL: until then, links point to this machine and other host names are refused.')
  }
  if (demoKey) paragraphs.push(...firstSteps(url, demoKey, definition))
  else if (!settings.databaseUrl) {
    paragraphs.push(`For a new key: ${command} keys create --account ${DEMO_ACCOUNT} --service ${definition.folder}`)
  }
  paragraphs.push(...kitStep(url, demoKey, settings))
  if (signInUrl) {
    const minutes = LIFETIME_SECONDS.link / 60
    paragraphs.push(`Sign in to Settings as "${DEMO_ACCOUNT}" (once, within ${minutes} minutes):`, indented(signInUrl))
  }
  paragraphs.push(`Its tools, limits and errors: ${publicUrl}/docs`)
  return `${paragraphs.join('\n\n')}\n`
}
