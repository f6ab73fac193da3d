import { randomUUID } from 'node:crypto'
import { onTestFinished } from 'vitest'
import { compileDefinition } from '../../../../compiler/compile.js'
import { specFolder } from '../../../../compiler/test-support/project.js'
import { Refusal } from '../../../refusal.js'
import { openUpstreams } from '../../upstreams.js'
import { listen } from './servers.js'

const TOOL = { description: 'A tool.', upstream: 'it', input: { type: 'object' } }
const SPEC = {
  upstreams: { it: { mcp: `\${URL}` } },
  tools: {
    read: { ...TOOL, kind: 'reading', request: 'work' },
    act: { ...TOOL, kind: 'acting', request: 'work' },

    odd: { ...TOOL, kind: 'reading', request: 'größe 1' },
  },
}
let compiled = null

export const text = (words) => ({ type: 'text', text: words })
export const says = (words) => ({ content: [text(words)] })

/** The stages of three tools in front of this handler, with no server of Lintel's and no database. */
export async function inFrontOf(handle, rule = {}) {
  compiled ??= compileDefinition(specFolder(SPEC))
  const definition = { ...compiled, upstreams: { it: { ...compiled.upstreams.it, ...rule } } }
  const upstream = await listen(handle)
  const logged = []
  const record = (fields) => logged.push(fields.reason)
  const upstreams = await openUpstreams({
    definition,
    environment: { URL: upstream.url },
    challenges: { deadCredential: () => new Refusal('unauthorized') },
    log: { warn: record, error: record },
  })
  onTestFinished(async () => {
    await upstreams.close()
    await upstream.close()
  })

  /** The answer, or the refusal with its sentence. */
  async function call(tool, input = {}, { account = 'ada', ...ofCaller } = {}) {
    const stages = upstreams.stagesOf(tool)
    const context = {
      account: { id: account, name: account, externalId: null, plan: null },
      user: null,
      key: { id: `key-of-${account}` },
      credential: null,
      requestId: randomUUID(),
      signal: new AbortController().signal,
      progress() {},
      ...ofCaller,
    }
    try {
      const answer = await stages.prepare(input, context)
      return { ...answer, said: answer.blocks[0]?.text }
    } catch (error) {
      const refusal = stages.refusalFor(error, input, context)
      const { code, retryAfter, details } = refusal
      return { code, retryAfter, mayHaveHappened: details.mayHaveHappened, sentence: refusal.sentence(definition) }
    }
  }
  return { call, upstream, logged, close: upstreams.close }
}
