import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { compileModel } from './compile.js'
import { formatWarning } from './diagnostics.js'
import { folderWith, PING, REPOSITORY, specFolder } from './test-support/project.js'

function warningsOf(folder) {
  const warnings = []
  compileModel(folder, { warn: (warning) => warnings.push(warning) })
  return warnings
}

describe('a text that a comment cuts short', () => {
  const HEAD = 'lintel: 1\nname: a\ntools:\n  ping:\n    kind: reading\n'
  const tool = (lines) => `${HEAD}    description: Answer.\n${lines}\n`
  const described = (text) => `${HEAD}    description: ${text}\n`
  const field = (line) => tool(`    input:\n      properties:\n        a:\n          ${line}`)
  const linesOf = (text) => warningsOf(folderWith({ 'a.yaml': text })).map(({ line }) => line)

  test('is named with its place, its loss and its mend', () => {
    const [warning] = warningsOf(folderWith({ 'a.yaml': described('Read note #1 or any other.') }))
    expect(formatWarning(warning)).toMatch(
      /a\.yaml:6:28 warning: tools\.ping\.description loses "#1 or any other\.", .* in quotes\..* \[cut-text\]$/,
    )
  })

  test.each([
    ['a second sentence', described('Post a message. #general is the default.'), 6],
    ['a lone sign', described('Use the # sign for tags'), 6],
    ['a sign inside a sentence', described('Give the ticket # from the receipt.'), 6],
    ['a sign before a number', described('Read note # 1 or any other'), 6],
    ['a sign at the end', described('Tags begin with #'), 6],
    ['a tab before it', described('Read note\t#1.'), 6],
    ['the last of several lines', described('Read one note,\n      such as #1.'), 7],
    ['a line that begins with it', described('Read one note, such as\n      #1 or any other.'), 7],
    ['a first line that begins with it', described('\n      #1 way\n      to read a note.'), 7],
    ['a title', tool('    title: Issue #1'), 7],
    ['instructions', tool('instructions: Ask in #help first.'), 7],
    ['a scope', tool('scopes:\n  post:\n    description: Post to #general'), 9],
    ['an error', tool('errors:\n  locked: Note #{id} is locked.'), 8],
    ['the case of an error', tool('errors:\n  locked:\n    sentence: No.\n    when: Rule #2 applies.'), 10],
    ['a reworded sentence', tool('sentences:\n  internal: Report it in #support.'), 8],
    ['a schema description', field('description: In hex, such as #0f172a.'), 10],
    ['a shared schema', tool('schemas:\n  a:\n    items:\n      title: Row #1'), 10],
    ['a default that is lost whole', field('default: #ff0000'), 10],
    ['a member of an enum', field('enum:\n            - Room #1'), 11],
    ['an example', tool('    input: {}\n    example:\n      tags:\n        - Hello #world'), 10],
    ['an anchor that is used twice', `x-a: &a See #1.\n${described('*a\n    title: *a')}`, 1],
    ['a merged map', `x-a: &a\n  title: See #1.\n${tool('    <<: *a')}`, 2],
    ['a later document', `${tool('')}---\ninstructions: See #1.`, 9],
    ['Windows line ends and a byte order mark', `\ufeff${described('See #1.').replaceAll('\n', '\r\n')}`, 6],
  ])('%s', (_, text, line) => {
    expect(linesOf(text)).toEqual([line])
  })

  test.each([
    ['after a sentence', described('Read a note. # shown to agents.')],
    ['after a phrase', described('What to search for # shown to agents')],
    ['that is a sentence', described('Read a note # Agents see this.')],
    ['that is lined up', described('Read a note    # keep this short.')],
    ['that is a reminder', described('Read a note #TODO reword')],
    ['that names an issue', described('Read a note. # see #12')],
    ['after quotes', described('"Read note #1." #2 is next')],
    ['inside a block', described('|\n      Read note #1.')],
    ['without a space before it', described('Compile C# code.')],
    ['on the next line', tool('    #title: Old')],
    ['before a map', tool('    input: #later\n      properties: {}')],
    ['after a keyword', tool('    timeout: 5s #slow')],
    ['after a number', field('default: 5 #items')],
    ['after one word of an enum', field('enum:\n            - open #not yet closed')],
    ['in a field called title', tool('    input:\n      properties:\n        title:\n          type: string #short')],
    ['under an ignored key', tool('x-notes: See #1.\nerrors:\n  x-old: See #2.')],
  ])('a comment %s is left alone', (_, text) => {
    expect(linesOf(text)).toEqual([])
  })

  test.each([
    described('Read note #1 or\n      any other.'),
    'lintel: 1\nname: a\ntools:\n  ping:\n\n    { kind: reading, description: Read note #1 }\n  other: {}\n',
  ])('is named as the cause when it breaks the YAML: %j', (text) => {
    expect(() => linesOf(text)).toThrow('If the # on line 6 is part of a text, put the text in quotes.')
  })
})

describe('an id that ids leaves out', () => {
  const ID = { type: 'string' }
  const object = (properties) => ({ type: 'object', properties })
  const list = (items) => ({ type: 'array', items })
  const resources = { note: {}, category: {}, slide_decks: {}, ticket: { table: 'app.cases' } }
  const move = { ...PING, input: object({ parentId: ID }), ids: { '/parentId': 'note' }, example: { parentId: 'a' } }
  const mendsOf = (properties, more) =>
    warningsOf(
      specFolder({ resources, tools: { move, get_note: { ...PING, input: object(properties), ...more } } }),
    ).map(({ message }) => /Add (.*) to the tool's ids, or mark the field x-unchecked-id: true/.exec(message)[1])

  test.each([
    ['/noteId: note', { noteId: ID }],
    ['/note_id: note', { note_id: { type: ['integer', 'null'] } }],
    ['/noteid: note', { noteid: ID }],
    ['/otherNoteID: note', { otherNoteID: ID }],
    ['/id: note', { id: ID }],
    ['/ids/*: note', { ids: list(ID) }],
    ['/categoryIDs/*: category', { categoryIDs: list(ID) }],
    ['/categories/*/id: category', { categories: list(object({ id: ID })) }],
    ['/moves/*/to/noteId: note', { moves: list(object({ to: object({ noteId: ID }) })) }],
    ['/to/noteId: note', { to: { anyOf: [object({ noteId: ID }), object({ noteId: { type: 'integer' } })] } }],
    ['/slideDeckId: slide_decks', { slideDeckId: ID }],
    ['/caseId: ticket', { caseId: ID }],
    ['/parentId: note', { parentId: ID }],
    ['/note: note', { note: { ...ID, format: 'uuid' } }],
  ])('%s', (mend, properties) => {
    expect(mendsOf(properties)).toEqual([mend])
  })

  test.each([
    ['text', { note: ID, notes: list(ID), noteTitle: ID }],
    ['an id of something else', { requestId: ID, footnoteId: ID, author: object({ id: ID }) }],
    ['a switch or a choice', { showNoteId: { type: 'boolean' }, sortByNoteId: { enum: ['up', 'down'] } }],
    ['a marked field', { noteId: { ...ID, 'x-unchecked-id': true } }],
    ['a marked array', { noteIds: { ...list(ID), 'x-unchecked-id': true } }],
  ])('%s gives no warning', (_, properties) => {
    expect(mendsOf(properties)).toEqual([])
  })

  test('is mended by listing it, one field at a time', () => {
    const listed = { ids: { '/noteIds/*': 'note' }, example: { noteIds: ['a'] } }
    expect(mendsOf({ noteIds: list(ID), ticketId: ID }, listed)).toEqual(['/ticketId: ticket'])
  })

  test('is shown at the line of its field', () => {
    const text =
      'tools:\n  a:\n    description: A.\n    kind: reading\n    input:\n      properties:\n        noteId: {}\n'
    const folder = folderWith({ 'server.yaml': { lintel: 1, name: 'a', resources }, 'tools.yaml': text })
    expect(warningsOf(folder)).toMatchObject([{ file: join(folder, 'tools.yaml'), line: 7, code: 'unlisted-id' }])
  })
})

test.each([
  'spec',
  'examples/helpdesk/spec',
  'bench/project/spec',
  'scripts/official-suite/test-support/spec',
  'scripts/packages/test-support/spec',
  'src/cli/template/spec',
])('the specs in %s give no warnings', (parent) => {
  const folders = readdirSync(join(REPOSITORY, parent), { withFileTypes: true }).filter((one) => one.isDirectory())
  expect(folders).not.toEqual([])
  expect(folders.flatMap(({ name }) => warningsOf(join(REPOSITORY, parent, name)))).toEqual([])
})

describe('a name that a major client rejects', () => {
  const messagesOf = (tools) => warningsOf(specFolder({ tools })).map(({ message }) => message)

  test.each([
    ['calendar.read', 'calendar_read'],
    ['3d_print', '_3d_print'],
  ])('the tool %s should be %s', (name, better) => {
    expect(messagesOf({ [name]: PING })).toEqual([expect.stringContaining(`the whole tool list. Call it ${better}.`)])
    expect(messagesOf({ [better]: PING })).toEqual([])
  })

  test.each(['$filter', 'ids[]', 'first name', 'größe', 'x'.repeat(65)])('the field %s, in an input only', (name) => {
    const flat = { properties: { [name]: {}, 'a.b-c_1': {} } }
    for (const input of [flat, { properties: { rows: { items: flat } } }]) {
      expect(messagesOf({ ping: { ...PING, input, output: flat } })).toEqual([expect.stringContaining(name)])
    }
  })
})

test.each(
  ['$' + '{id}', '{ id }', '{note-id}', '{id.noteId}', '{now+3w}', '{id}', '{{id}}', '{"id":1}'].map((text, index) => [
    text,
    index < 5,
  ]),
)('%s in a scenario is nearly a placeholder: %s', (text, isNear) => {
  const codes = []
  const scenarios = { it: [{ call: 'ping', keep: { id: '' }, lacks: { '': text } }] }
  compileModel(specFolder({ scenarios }), { warn: ({ code }) => codes.push(code) })
  expect(codes).toEqual(isNear ? ['near-placeholder'] : [])
})
