import { randomBytes } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { type CallStep, isCall, type Step, uploadsOf } from '../../definition/scenarios.js'
import type { ContentBlock } from '../../runtime/service.js'
import { createAgent } from '../../server/agent.js'
import { Callers } from './callers.js'
import { assertResult, assertSays, shown, shownRefusal, someValuesAt, unmet } from './expectations.js'
import { assertDownload, assertUpload } from './links.js'
import type { Stage } from './stage.js'
import { filled, type Kept } from './values.js'

/** A tool without an output schema gives content blocks, and pointers lead into their text. */
function resultOf(output: unknown): unknown {
  if (!Array.isArray(output)) return output
  const texts = (output as ContentBlock[]).flatMap((block) => (block.type === 'text' ? block.text : []))
  try {
    return JSON.parse(texts[0] ?? '')
  } catch {
    return texts.join('\n')
  }
}

async function takeStep(step: CallStep, { url, fetch, sentences }: Stage, token: string, kept: Kept): Promise<void> {
  const now = Date.now()
  const agent = createAgent(fetch, { url, name: step.as ?? 'primary', token })
  const { output, error } = await agent.attempt(step.call, filled(step.with ?? {}, kept, now))
  if (error?.code !== step.refused) {
    const expected = step.refused ? `the refusal ${step.refused}` : 'a result'
    throw unmet(expected, error ? shownRefusal(error) : `the result ${shown(resultOf(output))}`)
  }
  if (error) {
    if (step.says) assertSays(error, sentences[error.code] as string, filled(step.says, kept, now))
    return
  }

  const result = resultOf(output)
  for (const [name, pointer] of Object.entries(step.keep ?? {})) kept.set(name, someValuesAt(result, pointer)[0])
  const expected = filled({ expect: step.expect, lacks: step.lacks }, kept, now, { isExpected: true })
  assertResult(result, { ...expected, absent: step.absent })
  for (const upload of uploadsOf(step)) await assertUpload(fetch, someValuesAt(result, upload.at)[0], upload)
  for (const [pointer, type] of Object.entries(step.fetch ?? {})) {
    for (const link of someValuesAt(result, pointer)) await assertDownload(fetch, link, pointer, type)
  }
}

/** Runs one scenario on new accounts, and throws at the first step that does not hold. */
export async function runSteps(name: string, steps: readonly Step[], stage: Stage): Promise<void> {
  const unique = `u${randomBytes(6).toString('hex')}`
  const kept: Kept = new Map([['unique', unique]])
  const callers = new Callers(stage.operations, randomBytes(4).toString('hex'))
  for (const [index, step] of steps.entries()) {
    if (!isCall(step)) {
      await sleep(Number.parseFloat(step.wait) * (step.wait.endsWith('ms') ? 1 : 1000))
      continue
    }
    const token = await callers.tokenOf(step.as ?? 'primary')
    await takeStep(step, stage, token, kept).catch((error: Error) => {
      const call = step.as ? `${step.call} as ${step.as}` : step.call
      throw new Error(`The scenario ${name} fails at step ${index + 1} (${call}).\n${error.message}`)
    })
  }
}
