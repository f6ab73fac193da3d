import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { stringify } from 'yaml'
import type { IdSource } from '../config/contract.js'
import { SetupError } from '../config/document.js'
import { Hooks } from '../config/hooks.js'
import type { Limit } from '../config/limit.js'
import { takesKeys } from '../config/target.js'
import { counted } from '../config/units.js'
import { arbitraryFor } from '../generate/arbitrary.js'
import { guessIdPlace } from '../guess/id-place.js'
import { guessResources } from '../guess/resources.js'
import type { Io } from '../io.js'
import { standingIn } from '../limits/policy.js'
import { Progress } from '../progress.js'
import { Shell } from '../reports/commands.js'
import { batchRevision, NoBatches } from '../run/batching.js'
import { buildCatalog } from '../run/catalog.js'
import { connect } from '../run/connect.js'
import { idPlaceIn } from '../run/ids.js'
import { Run } from '../run/run.js'
import type { Secrets } from '../secrets.js'
import { bareTarget, type TargetOptions } from '../setup/load-target.js'
import { loadContract } from '../setup/published.js'
import { Failure, orSkip, Skip } from '../verdict.js'
import { describeReply } from '../wire/evidence.js'
import { BATCHING, firstMessage, succeeded } from '../wire/messages.js'
import { hasRateLimitFields, InvalidField, rateLimitFieldsOf } from '../wire/rate-limit-fields.js'
import { hangUp, tidyUp } from './closing.js'
import { draftContract, draftTarget, type Findings } from './drafts.js'

export interface InitOptions extends TargetOptions {
  dir: string
}

/** An example that fails to come in this time stays a comment. */
const TIME_FOR_EXAMPLES = 15_000

export async function init(url: string, options: InitOptions, io: Io, secrets: Secrets): Promise<void> {
  const [contractFile, targetFile] = [join(options.dir, 'contract.yaml'), join(options.dir, 'target.yaml')]
  const { target } = bareTarget(url, io.env, secrets, options)
  const existing = [contractFile, targetFile].find((file) => existsSync(file))
  if (existing) throw new SetupError(`${existing} exists. Move it, or choose another folder with --dir.`)

  const contract = await loadContract(target)
  const progress = new Progress(io.err, io.signal)
  const run = new Run({ target, contract, secrets, hooks: new Hooks(), seed: 0, progress })
  try {
    await connect(run)
    const { origin } = contract
    const text = origin
      ? `# A copy of ${origin.source}\n${stringify(origin.document)}`
      : draftContract(await study(run))
    mkdirSync(options.dir, { recursive: true })
    writeFileSync(contractFile, secrets.mask(text))
    // A contract that is newer than the kit can be fetched, but not read from a file.
    writeFileSync(targetFile, draftTarget(target, contract.warnings.length === 0))
  } catch (error) {
    if (!(error instanceof Failure)) throw error
    const received = error.reply && describeReply(error.reply).slice(0, 500)
    throw new SetupError(`Expected ${error.expected}, but received ${received}`)
  } finally {
    await tidyUp(run, io)
    await hangUp(run)
    for (const note of run.notes) io.err(`Note: ${note}`)
  }
  io.out(`Wrote ${contractFile} with ${counted(run.tools.length, 'tool')}, and ${targetFile}.`)
  const next = contract.origin
    ? 'The server publishes that contract. Next'
    : 'Check each guess, add what the server promises, then'
  io.out(`${next}: ${new Shell(secrets).command([...io.program, 'run', targetFile])}`)
}

async function study(run: Run): Promise<Findings> {
  const revisions = await run.revisions()
  const lacksBatches = (await orSkip(() => batchRevision(run))) instanceof NoBatches && revisions.length > 1
  const per = run.contract.limits.length > 0 ? await holderOfLimits(run) : 'ip'
  const limits = run.contract.limits.map((limit) => ({ ...limit, per }))

  const { resources, ids } = guessResources(run.listing)
  for (const [name, resource] of Object.entries(resources)) {
    resource.source = await withIdPlace(run, name, resource.source as IdSource)
  }
  const http = { ...run.contract.http, rateLimitHeaders: limits.length > 0 && (await sendsRateLimitFields(run)) }
  const contract = { ...run.contract, http, resources, limits }
  return {
    contract,
    protocols: revisions.filter((revision) => revision !== BATCHING || !lacksBatches),
    unkept: lacksBatches ? BATCHING : undefined,
    tools: buildCatalog(contract, run.listing, { ids, trustsNames: true }),
    served: await servedExamples(run),
  }
}

/** The limit is the key's own if nobody else's request takes anything from what it has left. */
async function holderOfLimits(run: Run): Promise<Limit['per']> {
  const { client, target } = run
  if (!takesKeys(target)) return 'ip'
  const remaining = async (): Promise<number> => standingIn(await run.send()).remaining ?? Number.NaN
  const before = await remaining()
  for (const key of [undefined, ...target.keys.other])
    await client.send({ key, session: {}, body: firstMessage(client.revision) })
  return before - (await remaining()) === 1 ? 'key' : 'ip'
}

/** In the draft's present form, and not with the 401s that the run has met. */
async function sendsRateLimitFields(run: Run): Promise<boolean> {
  const isOn401 = run.client.refusals.some((reply) => reply.status === 401 && hasRateLimitFields(reply))
  return !isOn401 && !(rateLimitFieldsOf(await run.send()) instanceof InvalidField)
}

/** From a real answer where the tool may be called, or else from its output schema. */
async function withIdPlace(run: Run, resource: string, source: IdSource): Promise<IdSource> {
  const tool = run.tool(source.tool)
  const reply = await orSkip(async () => run.owner.call(tool, await run.owner.resources.inputFor(tool, { lean: true })))
  if (!(reply instanceof Skip) && succeeded(reply))
    return { ...source, ...idPlaceIn(reply, { resource, source, tool }) }
  const [sample] = tool.output ? fc.sample(arbitraryFor(tool.output, { plain: true }), { seed: 1, numRuns: 1 }) : []
  return { ...source, ...guessIdPlace(sample, '', resource, tool.kind === 'reading') }
}

/** A contract's example must succeed, so only those that have are written. */
async function servedExamples(run: Run): Promise<Set<string>> {
  const served = new Set<string>()
  const deadline = performance.now() + TIME_FOR_EXAMPLES
  for (const tool of run.tools.filter((tool) => run.permissions.isPlainRead(tool))) {
    const hasRoom = run.client.pacer.room({ key: run.target.key, messages: 1, tools: [tool.name] }, 'check') > 0
    const reply = hasRoom && performance.now() < deadline && (await orSkip(() => run.owner.callExample(tool)))
    if (reply && !(reply instanceof Skip) && succeeded(reply)) served.add(tool.name)
  }
  return served
}
