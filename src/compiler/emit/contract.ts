import type { Contract } from '../../definition/definition.js'
import { REVISIONS } from '../../definition/revisions.js'
import { REQUEST_ID_HEADER } from '../../runtime/http/reply.js'
import { isEmpty, mapValues, plainCopy } from '../json.js'
import type { Model, ToolModel } from '../model.js'
import type { KeptId, Place } from '../spec.js'
import { inSeconds } from '../units.js'
import { authSection } from './callers.js'
import { limitEntries, limitPhrases } from './contract-limits.js'
import { upstreamEntries, upstreamFields, upstreamPhrases } from './contract-upstreams.js'

/** What the service promises, for the kit. A contract has no defaults, so every value is written out. */
export function emitContract(model: Model): Contract {
  const { spec, rules, tools, answers } = model
  const { maxBodyBytes, maxBatch, maxDepth, accept, oauth } = rules.http
  const { credits, files } = rules
  const balance = spec.credits?.balance
  const builtIn = answers.filter(({ declared }) => !declared)
  return plainCopy({
    lintel: 1,
    name: rules.name,
    version: rules.version,
    instructions: rules.instructions ?? undefined,
    protocols: REVISIONS,
    http: {
      maxBodyBytes,
      maxBatch,
      maxDepth,
      accept,
      health: '/health',
      postOnly: true,
      rejectsForeignOrigin: true,
      oauth,
      rateLimitHeaders: rules.http.rateLimitHeaders || undefined,
      requestId: REQUEST_ID_HEADER,
    },
    auth: authSection(model),
    toolList: rules.toolList,
    missingScope: rules.missingScope,
    plans: rules.plans.length > 0 ? rules.plans : undefined,
    scopes: rules.scopes,
    limits: limitEntries(model),
    resources: mapValues(spec.resources, ({ ownedBy, visibility, source, read, remove }) => ({
      ownedBy,
      visibility,
      source: source && sourceEntry(source),
      read,
      remove,
    })),
    upstreams: unlessEmpty(upstreamEntries(model)),
    phrases: unlessEmpty({ ...upstreamPhrases(model), ...limitPhrases(model) }),
    credits: credits
      ? {
          balance: balance && { tool: balance.tool, at: balance.at },
          idempotency: true,
          replay: inSeconds(credits.replayMs),
          chargeMeta: true,
          allowance: credits.allowance,
          dailyDefault: credits.dailyDefault,
        }
      : undefined,
    files: files
      ? {
          maxBytes: files.maxBytes,
          quotaBytes: files.quotaBytes,
          linkLifetime: inSeconds(files.linkLifetimeMs),
          uploadLifetime: inSeconds(files.uploadLifetimeMs),
        }
      : undefined,
    tools: Object.fromEntries(tools.map((tool) => [tool.name, toolEntry(tool, model)])),
    scenarios: unlessEmpty(spec.scenarios),
    jsonText: true,
    errorCodes: true,
    errors: mapValues(spec.errors, (_, code) => rules.sentences[code]),
    sentences: Object.fromEntries(builtIn.map(({ code, sentence }) => [code, sentence])),
  })
}

const unlessEmpty = <Section extends object>(section: Section): Section | undefined =>
  isEmpty(section) ? undefined : section

const sourceEntry = (source: Place | KeptId): Place | KeptId =>
  'tool' in source ? { tool: source.tool, at: source.at } : { scenario: source.scenario, keep: source.keep }

function toolEntry(tool: ToolModel, model: Model): Contract['tools'][string] {
  const rule = model.rules.tools[tool.name]
  const { title, description, kind, destructive, openWorld, idempotent, scopes, ids, errors, example = {} } = tool
  const hints = { kind, destructive, openWorld, idempotent }
  const timeout = rule && inSeconds(rule.timeoutMs)
  const schemas = { input: tool.input, output: tool.published.output, untrusted: rule?.untrusted }
  const paid = tool.paid && { price: tool.paid.price, metered: rule?.metered, exampleCost: tool.paid.exampleCost }
  const replay = rule?.replayMs && inSeconds(rule.replayMs)
  const extraOutput = rule?.dropsExtraOutput && tool.output ? 'drop' : undefined
  const handling = { fuzz: tool.fuzz, replay, extraOutput, ...upstreamFields(tool, model) }
  return { title, description, ...hints, timeout, scopes, ...schemas, ids, errors, example, paid, ...handling }
}
