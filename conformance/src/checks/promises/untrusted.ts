import { counted } from '../../config/units.js'
import { isObject, listOf, type Path, placesOf, pointerTo, valueAt } from '../../json.js'
import { defineChecks } from '../../run/check.js'
import type { Run } from '../../run/run.js'
import { marksUntrusted, type Tool } from '../../tools/tool.js'
import { declared, demand, orSkip, Skip } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import type { Message } from '../../wire/json-rpc.js'
import { jsonTextIn, resultIn } from '../../wire/messages.js'
import { fenced, withoutFencedText } from '../../wire/sentences.js'

/** A shorter one may stand in a text by chance. */
const SHORTEST_TELLING = 8

function stringsIn(output: unknown, { declared }: Tool): [Path, string][] {
  const places = listOf(declared?.untrusted).flatMap((pointer) => placesOf(output, pointer))
  return places.flatMap((path): [Path, string][] => {
    const value = valueAt(output, path)
    return typeof value === 'string' ? [[path, value]] : []
  })
}

/** Gives the number of strings that it has read. */
function judge(tool: Tool, reply: Reply, id: Message['id']): number {
  const result = resultIn(reply, id)
  const structured = result?.structuredContent
  const inText = jsonTextIn(result)
  // A block of JSON is read place by place, as another field may rightly hold the same words.
  const prose = listOf(result?.content)
    .slice(isObject(inText) ? 1 : 0)
    .map((block) => valueAt(block, ['text']) ?? '')
  const open = withoutFencedText(prose.join('\n'))
  const strings = stringsIn(structured ?? inText, tool)
  for (const [path, value] of strings) {
    const pointer = pointerTo(path)
    const shown = valueAt(inText, path)
    const fence = `the text at ${pointer} between <untrusted> and </untrusted>, with &, < and > escaped`
    if (structured === undefined) demand(withoutFencedText(value) === '' && value !== '', fence, reply)
    else if (shown !== undefined) demand(shown === fenced(value), fence, reply, JSON.stringify(shown))
    demand(value.length < SHORTEST_TELLING || !open.includes(value), fence, reply)
    if (structured === undefined) continue
    demand(listOf(valueAt(structured, ['_untrusted'])).includes(pointer), `${pointer} in _untrusted`, reply)
    const promisesNotice = valueAt(tool.declared?.output, ['properties', '_untrustedNotice']) !== undefined
    demand(!promisesNotice || valueAt(structured, ['_untrustedNotice']), '_untrustedNotice beside _untrusted', reply)
  }
  return strings.length
}

/** For a tool whose whole text is somebody else's. */
function judgeBlocks({ contract }: Run, reply: Reply, id: Message['id']): number {
  const texts = listOf(resultIn(reply, id)?.content)
    .map((block) => valueAt(block, ['text']))
    .filter((text): text is string => typeof text === 'string' && text !== contract.phrases?.emptyReply)
  const fence = 'the whole text between <untrusted> and </untrusted>, with &, < and > escaped'
  for (const text of texts) demand(withoutFencedText(text) === '', fence, reply)
  return texts.length
}

function judgeAll(run: Run, tool: Tool): number {
  const results = run.untrustedResults.filter((result) => result.tool === tool)
  const counts = results.map(({ reply, id }) =>
    tool.declared?.untrustedText ? judgeBlocks(run, reply, id) : judge(tool, reply, id),
  )
  return counts.reduce((sum, count) => sum + count, 0)
}

export const untrustedCheck = defineChecks(
  {
    id: 'tools.untrusted',
    rule: 'In every result of the run, untrusted text is fenced in the text block and listed in _untrusted.',
    needs: 'untrusted',
    isOneRequest: true,
  },
  ({ tools }) => {
    const marking = tools.filter(marksUntrusted)
    return declared(marking.length > 0 && marking, 'untrusted text')
  },
  async (run, tool) => {
    let count = judgeAll(run, tool)
    if (count === 0) {
      // A list has nothing to mark until the account has something.
      for (const resource of Object.keys(run.contract.resources)) {
        await orSkip(() => run.owner.resources.readingId(resource))
      }
      await run.owner.callExample(tool)
      count = judgeAll(run, tool)
    }
    if (count === 0) throw new Skip(`No result of ${tool.name} held text that it should mark.`, 'circumstance')
    return `Read ${counted(count, 'text')}.`
  },
)
