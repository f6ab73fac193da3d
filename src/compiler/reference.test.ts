import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { compileDefinition } from './compile.js'
import { BUILT_INS, LANGUAGE } from './language.js'
import { code, plain, table } from './markdown.js'
import { folderWith, REPOSITORY } from './test-support/project.js'
import { listOf } from './words.js'

const PAGE = join(REPOSITORY, 'docs/spec.md')
const TYPES = { string: 'text', object: 'map', array: 'list', integer: 'integer', boolean: 'boolean' }

function typeInWords(field) {
  const schema = { ...LANGUAGE.$defs[field.$ref?.split('/').at(-1)], ...field }
  if (schema.enum) return listOf(schema.enum.map(String).map(code), 'or')
  return (
    schema.title ??
    listOf(
      [schema.type].flat().map((type) => TYPES[type]),
      'or',
    )
  )
}

function keysTable({ properties, required = [] }) {
  const defaultOf = (key, { default: value }) => {
    if (required.includes(key)) return 'required'
    return value === undefined || typeof value === 'object' ? '' : code(String(value))
  }
  const rows = Object.entries(properties).map(([key, field]) => [
    code(key),
    typeInWords(field),
    defaultOf(key, field),
    field.description,
  ])
  return table(['Key', 'Value', 'Default', 'Meaning'], rows)
}

function sentencesTable() {
  const rows = Object.entries(BUILT_INS).map(([name, { status, placeholders = [], sentence }]) => [
    code(name),
    `${status}`,
    placeholders.map(code).join(', '),
    plain(sentence),
  ])
  return table(['Code', 'Status', 'Placeholders', 'Sentence'], rows)
}

// vitest -u writes them, and Biome pads them.
test.each(['spec.md', 'scenarios.md', 'upstreams.md'])('the tables of docs/%s are current', async (name) => {
  const file = join(REPOSITORY, 'docs', name)
  const current = readFileSync(file, 'utf8')
  const page = current.replace(
    /(<!-- (?:keys: (\w+)|sentences) -->)[\s\S]*?(<!-- end -->)/g,
    (_, start, section, end) =>
      [start, section ? keysTable(LANGUAGE.$defs[section] ?? LANGUAGE) : sentencesTable(), end].join('\n\n'),
  )
  // The formatter pads the tables, which is no difference.
  const unpadded = (text) => text.replaceAll(/ *\| */g, '|').replaceAll(/-{3,}/g, '---')
  await expect(unpadded(page) === unpadded(current) ? current : page).toMatchFileSnapshot(file)
})

test('the spec that opens docs/spec.md compiles', () => {
  const [, example] = /```yaml\n([\s\S]*?)```/.exec(readFileSync(PAGE, 'utf8'))
  expect(compileDefinition(folderWith({ 'spec.yaml': example })).listing).toMatchObject([{ name: 'get_note' }])
})
