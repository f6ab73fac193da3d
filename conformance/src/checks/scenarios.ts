import type { Step, Upload } from '../config/scenarios.js'
import { counted } from '../config/units.js'
import { listOf } from '../json.js'
import { defineCheck, defineChecks } from '../run/check.js'
import type { Run } from '../run/run.js'
import { outputsAt } from '../run/scenarios/expectations.js'
import { bytesOf, put } from '../run/scenarios/links.js'
import { Play } from '../run/scenarios/play.js'
import { declared, demand, Failure, Skip } from '../verdict.js'
import type { Reply } from '../wire/http.js'
import { isRecent } from '../wire/messages.js'
import { sentenceFor } from '../wire/sentences.js'

const LARGEST_UPLOAD = 32 * 1024 * 1024

function scenariosOf({ contract }: Run): [string, Step[]][] {
  const scenarios = Object.entries(contract.scenarios)
  return declared(scenarios.length > 0 && scenarios, 'scenarios')
}

async function play(run: Run, name: string, revision?: string): Promise<string> {
  const { contract } = run
  const { unfetched } = await new Play(run, name, { revision }).as(run.owner)
  if (unfetched) throw unfetched
  const steps = contract.scenarios[name] ?? []
  const codes = new Set(steps.flatMap(({ refused }) => refused ?? []))
  const untold = [...codes].filter((code) => !contract.errorCodes && sentenceFor(contract, code) === undefined)
  const doubt = ` Any refusal counted as ${untold.join(' or ')}, for lack of errorCodes or a sentence.`
  return `${counted(steps.length, 'step')}.${untold.length > 0 ? doubt : ''}`
}

/** The scenario that calls the most tools. One that waits, or needs more than two accounts, comes last. */
function broadest(run: Run): string {
  const breadthOf = (steps: Step[]): number =>
    steps.some(({ wait, as }) => wait || (as && as !== 'other')) ? 0 : new Set(steps.map(({ call }) => call)).size
  return scenariosOf(run).sort(([, a], [, b]) => breadthOf(b) - breadthOf(a))[0]?.[0] as string
}

/** Plays the shortest way to a link that takes a file, and sends it that file padded to `size`. */
async function uploadOfSize(run: Run, size: number): Promise<Reply> {
  const ways = scenariosOf(run).flatMap(([name, steps]) =>
    steps.flatMap((step, index) => {
      const upload = listOf(step.upload).find(({ refused }) => !refused)
      return upload ? [{ name, upload, before: steps.slice(0, index), step }] : []
    }),
  )
  const [way] = ways.sort((a, b) => a.before.length - b.before.length)
  const { name, upload, before, step } = declared(way, 'a scenario with an upload')
  const last = { ...step, upload: undefined, fetch: undefined }
  const { replies } = await new Play(run, name, { steps: [...before, last] }).as(run.owner)
  const [link] = outputsAt(replies.get(last) as Reply, upload.at)
  return put(run, link, upload.type, padded(upload, size))
}

const padded = (upload: Upload, size: number): Buffer => Buffer.concat([bytesOf(upload)], size)

export const scenarioChecks = [
  defineChecks(
    { id: 'scenarios.passes', rule: 'Each step of the scenario gets what the contract says.', needs: 'scenarios' },
    (run) => scenariosOf(run).map(([name]) => name),
    play,
  ),

  defineChecks(
    { id: 'scenarios.revisions', rule: 'The broadest scenario passes in each other revision too.', needs: 'scenarios' },
    async (run) => {
      scenariosOf(run)
      // Before structuredContent, a result may be prose, into which no pointer leads.
      const isReadable = (revision: string): boolean => isRecent(revision) || Boolean(run.contract.jsonText)
      return (await run.revisions()).filter((revision) => revision !== run.client.revision && isReadable(revision))
    },
    async (run, revision) => `${broadest(run)}: ${await play(run, broadest(run), revision)}`,
  ),

  defineCheck(
    {
      id: 'scenarios.upload-size',
      rule: 'An upload of the largest size is not refused for its size, and one byte more gets 413.',
      needs: 'files.maxBytes; a scenario with an upload',
    },
    async (run) => {
      const most = declared(run.contract.files?.maxBytes, 'files.maxBytes')
      if (most > LARGEST_UPLOAD) throw new Skip('The kit sends no file of over 32 MiB.', 'circumstance')
      const atLimit = await uploadOfSize(run, most)
      demand(atLimit.status !== 413 && atLimit.status < 500, `no 413 or 5xx for an upload of ${most} bytes`, atLimit)
      const over = await uploadOfSize(run, most + 1).catch((error) => {
        const wasCutOff = error instanceof Failure && !error.reply && !error.at
        throw wasCutOff ? new Skip('The server hung up on a file that was too large.', 'circumstance') : error
      })
      demand(over.status === 413, `413 for an upload of ${most + 1} bytes`, over)
      run.client.refusals.push(over)
    },
  ),
]
