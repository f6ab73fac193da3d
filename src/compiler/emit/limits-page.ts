import { blocks, plain } from '../markdown.js'
import type { Model } from '../model.js'
import {
  behaviourSection,
  creditsSection,
  filesSection,
  keysSection,
  privacySection,
  untrustedSection,
} from './page-advice.js'
import { limitsSection, requestsSection } from './page-limits.js'
import { refusalSections } from './page-refusals.js'

/** limits-and-errors.md, for the author of an agent. It speaks only of what this service can answer. */
export function emitLimitsPage(model: Model): string {
  const credential = model.rules.http.oauth ? 'a key or an OAuth access token' : 'a key'
  const page = blocks(
    `# ${plain(model.rules.name)}: limits and errors`,
    `Send MCP messages to \`POST /mcp\`, with ${credential} as \`Authorization: Bearer\`. The server keeps no session. ` +
      'This page gives every limit, every way in which a request can be refused, and what to do about each.',
    limitsSection(model),
    requestsSection(model),
    refusalSections(model),
    keysSection(model),
    privacySection(model),
    creditsSection(model),
    filesSection(model),
    untrustedSection(model),
    behaviourSection(model),
  )
  return `${page}\n`
}
