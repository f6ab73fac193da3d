import type { Comment } from '../comments.js'
import { type Diagnostic, type Path, showPath } from '../diagnostics.js'
import type { Source } from '../source.js'

/** `prose` is for reading. A `value` is as often one word, such as a member of an enum. */
type TextKind = 'prose' | 'value'

const SCHEMA_TEXTS = new Map<unknown, TextKind>([
  ...['title', 'description', 'examples'].map((keyword) => [keyword, 'prose'] as const),
  ...['default', 'const', 'enum', 'pattern', '$ref'].map((keyword) => [keyword, 'value'] as const),
])
/** Keywords below which a key is a name of the author's, even if it is spelt `description`. */
const NAMING = new Set<unknown>(['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions'])

const SENTENCE_END = /[.!?。！？]["')]?$/
const REMARK = /^#+\s*(TODO|FIXME|NOTE|XXX|HACK)\b|^#{2,}\s/
const UNFINISHED = /(\s(a|an|the|and|or)|[,(]|\([^)]*)$/
const CONTINUING = /^#( (is|are|and|of|signs?|symbols?|characters?|followed)\b| \d+($| or | and )|$)/

/** Warns where YAML took part of an unquoted text for a comment. */
export function findCutTexts(source: Source): Diagnostic[] {
  const found = source.commented().flatMap(({ path, value, comment, position }): Diagnostic[] => {
    const kind = textKindAt(path)
    if (!kind || !belongsToText(comment, value, kind)) return []
    const message =
      `${showPath(path)} loses ${JSON.stringify(comment.text)}, because # after a space begins a comment. ` +
      'Put the whole text in quotes. If the comment is meant, quote the text without it.'
    return [{ ...position, code: 'cut-text', message }]
  })
  // A text that is used through aliases is still mended in one place.
  return found.filter(({ line }, index) => found.findIndex((one) => one.line === line) === index)
}

/** What sort of text a place in the spec holds, if it is free text at all. */
function textKindAt([section, entry, key, ...rest]: Path): TextKind | undefined {
  if (String(entry).startsWith('x-') || String(key).startsWith('x-')) return undefined
  if (section === 'name') return 'value'
  if (section === 'instructions' || section === 'errors' || section === 'sentences') return 'prose'
  if (section === 'scopes') return key === 'description' ? 'prose' : undefined
  if (section === 'schemas') return textKindInSchema([key, ...rest])
  if (section === 'scenarios') return rest[0] === 'note' ? 'prose' : 'value'
  if (section !== 'tools') return undefined
  if (key === 'input' || key === 'output') return textKindInSchema(rest)
  return key === 'title' || key === 'description' || key === 'example' ? 'prose' : undefined
}

function textKindInSchema([keyword, ...rest]: readonly unknown[]): TextKind | undefined {
  if (keyword === undefined || String(keyword).startsWith('x-')) return undefined
  return SCHEMA_TEXTS.get(keyword) ?? textKindInSchema(NAMING.has(keyword) ? rest.slice(1) : rest)
}

/** People put a space after the `#` of a comment, and none in `#1`, `#general` or `#ff0000`. */
function belongsToText({ text, isSpacedOut, leads }: Comment, value: unknown, kind: TextKind): boolean {
  if (REMARK.test(text)) return false
  const isTight = /^#\S/.test(text)
  if (leads) return isTight
  if (typeof value !== 'string') return false
  const isFinished = SENTENCE_END.test(value)
  if (kind === 'value' && !/\s/.test(value)) return /^#(\d|\S+$)/.test(text)
  if (isTight) return !(isFinished && isSpacedOut)
  if (isFinished || isSpacedOut) return false
  // As in "Lines that begin with # are headings.", where the sentence ends only in the comment.
  const endsSentence = /^# [\p{Ll}\d]/u.test(text) && SENTENCE_END.test(text)
  return endsSentence || UNFINISHED.test(value) || CONTINUING.test(text)
}
