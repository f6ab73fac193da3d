import { maxOnPlan } from '../../definition/limits.js'
import { exampleArguments } from '../check/example.js'
import { isEmpty } from '../json.js'
import { COUNTS } from '../limits/counts.js'
import { refuses } from '../limits/refusals.js'
import { blocks, bullets, code, codeBlock, paragraphs, plain, table } from '../markdown.js'
import type { Model, ToolModel } from '../model.js'
import { durationInWords } from '../units.js'
import { counted, listOf } from '../words.js'
import { REPLAY_OWNER } from './page-advice.js'
import { priceOf } from './page-credits.js'
import { fieldsTable } from './page-fields.js'
import { exampleLinks, examplesSection } from './page-scenarios.js'
import { blocksInWords, upstreamNote } from './page-upstreams.js'
import { literal } from './print.js'

/** tools.md: every tool with its arguments, its result and an example, and then the scenarios. */
export function emitToolsPage(model: Model): string {
  const { spec, rules, tools } = model
  const overview = tools.map((tool) => [
    code(tool.name),
    kindOf(tool),
    plain(tool.title ?? firstSentence(tool.description)),
  ])
  const page = blocks(
    `# ${plain(rules.name)}: tools`,
    rules.instructions && paragraphs(rules.instructions),
    table(['Tool', 'Kind', 'Purpose'], overview),
    ...tools.map((tool) => toolSection(tool, model)),
    examplesSection(spec.scenarios),
  )
  return `${page}\n`
}

const firstSentence = (text: string): string => text.split(/(?<=[.!?])\s+(?=[A-Z])/, 1)[0] ?? text

function kindOf({ kind, paid, destructive, openWorld }: ToolModel): string {
  const traits = [
    kind === 'reading' ? 'Reading' : 'Acting',
    paid && 'paid',
    destructive && 'destructive',
    openWorld && 'reaches outside',
  ]
  return traits.filter(Boolean).join(', ')
}

/** The plans on which a limit of 0 closes the tool. */
function plansWithout({ name }: ToolModel, { rules: { limits, plans } }: Model): string[] {
  const guards = limits.filter(
    (limit) => refuses(limit) && (!COUNTS[limit.counts].selects || limit.tools.includes(name)),
  )
  return plans.filter((plan) => guards.some((limit) => maxOnPlan(limit, plan) === 0))
}

function toolSection(tool: ToolModel, model: Model): string {
  const { spec, rules } = model
  const rule = rules.tools[tool.name]
  const limits = rules.limits.filter((limit) => limit.tools.includes(tool.name)).map(({ name }) => code(name))
  const closed = plansWithout(tool, model).map(code)
  const price = priceOf(tool)
  const example = exampleArguments(tool)
  const examples = exampleLinks(tool.name, spec.scenarios)
  const input = fieldsTable(tool.published.input, { ids: tool.ids, resources: rules.resources })
  const output = tool.published.output && fieldsTable(tool.published.output, { untrusted: rule?.untrusted })
  return blocks(
    `## ${code(tool.name)}`,
    paragraphs(tool.description),
    bullets(
      `**Kind:** ${kindOf(tool).toLowerCase()}`,
      tool.scopes.length > 0 && `**Needs:** ${listOf(tool.scopes.map(code))}`,
      closed.length > 0 && `**Not on the plan${closed.length > 1 ? 's' : ''}:** ${listOf(closed)}`,
      limits.length > 0 && `**Counts toward:** ${listOf(limits)}`,
      `**Time limit:** ${durationInWords(rule?.timeoutMs ?? 0)}`,
      price && `**Price:** ${price}`,
      (tool.paid || tool.replay) && `**Retries:** ${REPLAY_OWNER}`,
      upstreamNote(tool, model),
      tool.errors.length > 0 && `**Its own errors:** ${listOf(tool.errors.map(code))}`,
      examples.length > 0 && `**Worked examples:** ${examples.join('; ')}`,
    ),
    '### Arguments',
    input ?? (tool.input.additionalProperties === false ? 'None.' : 'Any object.'),
    !isEmpty(example) &&
      (tool.paid ? `This example costs ${counted(tool.paid.exampleCost, 'credit')}:` : 'For example:'),
    !isEmpty(example) && codeBlock('json', literal(example)),
    '### Result',
    output ?? (tool.output ? 'An object with no fixed fields.' : blocksInWords(tool, model)),
  )
}
