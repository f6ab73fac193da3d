import {
  type CallStep,
  isCall,
  mapStrings,
  type Role,
  type Scenarios,
  type Step,
  type Upload,
  uploadsOf,
} from '../../definition/scenarios.js'
import { isEmpty, parsePointer } from '../json.js'
import { type Block, blocks, bullets, code, codeBlock, plain } from '../markdown.js'
import { durationInWords, milliseconds } from '../units.js'
import { counted, listOf } from '../words.js'
import { literal } from './print.js'

const CALLERS: Record<Role, string> = {
  other: 'As another account',
  colleague: 'As another user of your account',
  newcomer: 'As a new account, which has done nothing yet',
  scoped: 'With a key that lacks a scope of the tool',
  dailyCapped: 'With a key whose daily limit is too low',
  noCredits: 'As an account that is out of credits',
  trialEnded: 'As an account whose trial has ended',
}

const LONG_BASE64 = /^((?:data:[^,]*,)?[A-Za-z0-9+/]{16})[A-Za-z0-9+/\r\n]{64,}={0,2}\s*$/
/** JSON that is longer reads better in a block of its own. */
const LONGEST_INLINE = 80
const LONGEST_TEXT_SHOWN = 200

const INTRODUCTION = blocks(
  'Each example is a run of calls, which succeed unless a refusal is shown. They hold on an account that already has other ' +
    'things, and the contract has them under `scenarios`, where the conformance kit finds them.',
  bullets(
    '`{name}` stands for the value that a step has kept under that name, and `{name + 1}` for one more than it. ' +
      '`{unique}` is a word that is new for each run, and `{now + 3s}` is the time three seconds after the call is sent. ' +
      'In a result, a time within two minutes of that one will do.',
    'A result may have more fields than are shown, at any depth. A list that is shown has just those items, in that order.',
    '`items[0]` is the first item of a list, and `items[]` is any of them.',
  ),
)

const wordsOf = (name: string): string => name.replaceAll('-', ' ')

/** Links to the examples that call a tool. Each anchor is the one that Markdown gives the example's heading. */
export function exampleLinks(tool: string, scenarios: Scenarios): string[] {
  return Object.entries(scenarios)
    .filter(([, steps]) => steps.some((step) => isCall(step) && step.call === tool))
    .map(([name]) => `[${wordsOf(name)}](#example-${name})`)
}

/** The scenarios in words, for a reader who does not know their format. */
export function examplesSection(scenarios: Scenarios): Block {
  const examples = Object.entries(scenarios).map(([name, steps]) =>
    blocks(
      `### Example: ${wordsOf(name)}`,
      steps.map((step, index) => hanging(`${index + 1}. `, stepInWords(step))).join('\n'),
    ),
  )
  return !isEmpty(scenarios) && blocks('## Worked examples', INTRODUCTION, ...examples)
}

const hanging = (marker: string, text: string): string =>
  marker + text.replace(/\n(?=.)/g, `\n${' '.repeat(marker.length)}`)

function stepInWords(step: Step): string {
  const note = step.note ? ` *${plain(step.note)}*` : ''
  if (!isCall(step)) return `Wait ${durationInWords(milliseconds(step.wait))}.${note}`
  const call = `${step.as ? `${CALLERS[step.as]}, call` : 'Call'} ${code(step.call)}`
  const opening = isEmpty(step.with ?? {}) ? `${call}.${note}` : withValue(`${call} with`, step.with, note)
  return [opening, ...outcomesOf(step).map((outcome) => hanging('- ', outcome))].join('\n')
}

function withValue(words: string, value: unknown, note = ''): string {
  const json = literal(mapStrings(value, (text) => text.replace(LONG_BASE64, '$1... (shortened)')))
  const fitsInline = json.length <= LONGEST_INLINE && !json.includes('\n')
  return fitsInline
    ? `${words} ${code(json)}.${note}`
    : `${words}:\n${codeBlock('json', json)}${note.replace(' ', '\n')}`
}

/** As the tables of fields write it. */
function fieldAt(pointer: string): string {
  const steps = parsePointer(pointer).map((step) =>
    /^(\*|\d+)$/.test(step) ? `[${step.replace('*', '')}]` : `.${step}`,
  )
  return code(steps.join('').replace(/^\./, '') || 'result')
}

const isOfAny = (pointer: string): boolean => parsePointer(pointer).includes('*')
const verbFor = (value: unknown): string => (typeof value === 'object' && !isEmpty(value ?? {}) ? 'matches' : 'is')

function outcomesOf(step: CallStep): string[] {
  const { keep = {}, expect = {}, lacks = {}, absent = [], fetch = {} } = step
  if (step.refused) return [refusalInWords(step.refused, step.says)]
  const kept = Object.entries(keep).map(([name, pointer]) => `${fieldAt(pointer)} as ${code(`{${name}}`)}`)
  return [
    ...(kept.length > 0 ? [`Keep ${listOf(kept)}.`] : []),
    ...Object.entries(expect).map(([pointer, value]) =>
      withValue(`${isOfAny(pointer) ? 'Some ' : ''}${fieldAt(pointer)} ${verbFor(value)}`, value),
    ),
    ...Object.entries(lacks).map(([pointer, value]) => {
      const isNot = verbFor(value) === 'is' ? 'is not' : 'does not match'
      return withValue(
        isOfAny(pointer) ? `No ${fieldAt(pointer)} ${verbFor(value)}` : `${fieldAt(pointer)} ${isNot}`,
        value,
      )
    }),
    ...(absent.length > 0 ? [`There is no ${listOf(absent.map(fieldAt), 'or')}.`] : []),
    ...uploadsOf(step).map(uploadInWords),
    ...Object.entries(fetch).map(
      ([pointer, type]) =>
        `A GET of ${isOfAny(pointer) ? 'each ' : ''}${fieldAt(pointer)}, without a key, gives a file of the type ${code(type)}.`,
    ),
  ]
}

function refusalInWords(refused: string, says: CallStep['says'] = {}): string {
  const values = Object.entries(says).map(([name, value]) => `${code(JSON.stringify(value))} for its ${code(name)}`)
  return `It is refused with ${code(refused)}${values.length > 0 ? `, whose sentence has ${listOf(values)}` : ''}.`
}

function uploadInWords({ at, type, base64, text = '', refused }: Upload): string {
  const size = counted(Buffer.byteLength(base64?.replace(/\s/g, '') ?? text, base64 ? 'base64' : 'utf8'), 'byte')
  const isShown = base64 === undefined && text.length <= LONGEST_TEXT_SHOWN
  const file = isShown ? `the text ${code(JSON.stringify(text))}` : `a file of ${size}`
  return `A PUT of ${file} to ${fieldAt(at)}, as ${code(type)}, is ${refused ? `refused with ${code(refused)}` : 'accepted'}.`
}
