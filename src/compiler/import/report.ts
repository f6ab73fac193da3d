import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { placeholdersIn, variablesIn } from '../../definition/upstreams.js'
import { counted } from '../words.js'
import type { Outcome } from './apply.js'
import { hasDrifted } from './drift.js'
import { literalSecrets } from './headers.js'
import { isEverything } from './source.js'

/** Past either of these, agents choose worse among the tools, and some clients refuse the list. */
const COMFORTABLE = { tools: 40, tokens: 25_000 }
const BYTES_PER_TOKEN = 4
const MAX_NAMED = 20

export const hasFailed = ({ target, drift, mistakes }: Outcome): boolean =>
  target.options.check ? hasDrifted(drift) : mistakes !== undefined

export function reportAsJson(outcome: Outcome): string {
  const { tools, skipped, drift, target } = outcome
  return JSON.stringify({ tools, skipped, ...(target.options.check && { drift }) }, null, 2)
}

/** What must be said even beside JSON. */
export function warningsOf(outcome: Outcome): string[] {
  const { target, source, conflicts, orphans, mistakes, tools } = outcome
  if (target.options.check) return []
  const unprovable = Object.keys(source.resources).filter((name) => !source.resources[name]?.source)
  const secrets = literalSecrets(target.options.headers)
  const narrow = target.identity.kind === 'rest' ? 'Import fewer with --only or --tags, or delete' : 'Delete'
  const isLarge = tools.length > COMFORTABLE.tools || tokensOf(outcome) > COMFORTABLE.tokens
  return [
    isLarge &&
      `That is more than agents handle well, which is about ${COMFORTABLE.tools} tools and ${figure(COMFORTABLE.tokens)} tokens. ` +
        `${narrow} the tools that agents do not need.`,
    !target.namesCaller &&
      'No header names the caller, so every account will see the same data. ' +
        "To keep accounts apart, import again with a header such as --header 'X-Account: {account.externalId}'.",
    secrets.length > 0 &&
      `Warning: the value of ${secrets.join(' and ')} looks like a secret. It is now in the spec as plain text, and will be in generated/. ` +
        `Before you commit, put \${UPSTREAM_TOKEN} in its place and set that variable.`,
    target.files.isNew &&
      unprovable.length > 0 &&
      `The kit cannot prove that accounts are kept apart for these resources until you give each a source:\n${listed(unprovable)}`,
    ...source.notes,
    conflicts.length > 0 && `The source has changed where you have too. Your edits were kept:\n${listed(conflicts)}`,
    orphans.length > 0 &&
      `The source no longer has these tools. They stay, since you have edited or named them:\n${listed(orphans)}`,
    mistakes && `The merged spec has mistakes to mend:\n${mistakes.message}`,
  ]
    .filter((one) => typeof one === 'string')
    .map(printable)
}

export function reportAsText(outcome: Outcome): string {
  const { target, tools, skipped, written, drift, orphans } = outcome
  const folder = `spec/${target.options.service}`
  if (target.options.check) return checkAsText(outcome, folder)
  const removed = drift.removed.filter((name) => !orphans.includes(name))
  const size = `${figure(Math.ceil(outcome.listedBytes / 1000))} kB, or about ${figure(tokensOf(outcome))} tokens`
  const parts = [
    written.map((file) => `wrote ${folder}/${file}`).join('\n') || `${folder} is up to date.`,
    target.files.isNew ? '' : changesAsText({ ...drift, removed }),
    skipped.length > 0 &&
      `Skipped ${counted(skipped.length, 'operation')}:\n${skipped.map(({ method, path, reason }) => `  ${method} ${path}: ${reason}`).join('\n')}`,
    `The tool list has ${counted(tools.length, 'imported tool')}: ${size}.`,
    ...warningsOf(outcome),
    nextSteps(outcome),
  ]
  return printable(parts.filter(Boolean).join('\n\n'))
}

/** A source's text must not steer the terminal. */
const printable = (text: string): string => text.replaceAll(/[^\P{Cc}\n]/gu, ' ')

function checkAsText({ drift, target: { earlier } }: Outcome, folder: string): string {
  if (!hasDrifted(drift)) return `${folder} is up to date with its source.`
  const selection = earlier && !isEverything(earlier.selection) ? Object.entries(earlier.selection) : []
  const flags = selection.filter(([, names]) => names.length > 0).map(([flag, names]) => `--${flag} '${names.join()}'`)
  const how = flags.length > 0 ? `, with ${flags.join(' ')}` : ''
  const kept = drift.removed.length > 0 ? ' A removed tool that you have edited stays until you delete it.' : ''
  return `${changesAsText(drift)}\n\nThe source has drifted from ${folder}. Import it again${how}.${kept}`
}

function changesAsText(drift: Outcome['drift']): string {
  return Object.entries(drift)
    .flatMap(([change, names]) => names.map((name: string) => `${change.padEnd(7)}  ${name}`))
    .join('\n')
}

function nextSteps({ target, source }: Outcome): string {
  const { service } = target.options
  const templates = Object.values(target.headers)
  const settings = [
    ...variablesIn(target.address).map((name) => `${name}=${shellWord(source.address ?? 'https://...')}`),
    ...new Set(templates.flatMap(variablesIn).map((name) => `${name}=...`)),
  ]
  const steps = [
    // Without code, serving generates.
    ...(existsSync(join(target.options.root, 'src/services', service))
      ? [`npx lintel generate --service ${service}`]
      : []),
    [...settings, `npx lintel serve --service ${service}`].join(' '),
  ]
  const needsAuthenticate = templates.flatMap(placeholdersIn).includes('credential')
  const credential = `\n\n{credential} is a token that the service's own authenticate has accepted, so write that in src/services/${service}/index.ts.`
  return `Next:\n\n${steps.map((step) => `  ${step}`).join('\n')}${needsAuthenticate ? credential : ''}`
}

/** The address comes from the source, and the line is meant to be pasted into a shell. */
const shellWord = (text: string): string =>
  /^[\w:/.@%+-]+$/.test(text) ? text : `'${text.replaceAll(/['\s]/g, encodeURIComponent).replaceAll("'", '%27')}'`
const figure = (count: number): string => count.toLocaleString('en-US')
const tokensOf = ({ listedBytes }: Outcome): number => Math.ceil(listedBytes / BYTES_PER_TOKEN / 10) * 10

export function listed(names: readonly string[]): string {
  const more = names.length > MAX_NAMED ? [`and ${names.length - MAX_NAMED} more`] : []
  return [...names.slice(0, MAX_NAMED), ...more].map((name) => `  ${name}`).join('\n')
}
