import { blocks, plain } from '../markdown.js'
import type { Model } from '../model.js'
import { anonymousSection, orInKeyHeader } from './callers.js'
import { behaviourSection, filesSection, keysSection, privacySection, untrustedSection } from './page-advice.js'
import { replaysSection, toolListSection } from './page-calls.js'
import { creditsSection } from './page-credits.js'
import { rateLimitHeadersSection } from './page-headers.js'
import { limitsSection } from './page-limits.js'
import { refusalSections } from './page-refusals.js'
import { requestsSection } from './page-requests.js'
import { upstreamsSection } from './page-upstreams.js'

/** limits-and-errors.md, for the author of an agent. It speaks only of what this service can answer. */
export function emitLimitsPage(model: Model): string {
  const credential = model.rules.http.oauth ? 'a key or an OAuth access token' : 'a key'
  const page = blocks(
    `# ${plain(model.rules.name)}: limits and errors`,
    `Send MCP messages to \`POST /mcp\`, with ${credential} as \`Authorization: Bearer\`${orInKeyHeader(model)}. The server keeps no session. ` +
      'This page gives every limit, every way in which a request can be refused, and what to do about each.',
    limitsSection(model),
    rateLimitHeadersSection(model),
    requestsSection(model),
    toolListSection(model),
    refusalSections(model),
    anonymousSection(model),
    keysSection(model),
    privacySection(model),
    creditsSection(model),
    replaysSection(model),
    upstreamsSection(model),
    filesSection(model),
    untrustedSection(model),
    behaviourSection(model),
  )
  return `${page}\n`
}
