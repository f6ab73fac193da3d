import { expect, test } from 'vitest'
import { schemaAt } from './schema.js'

test('a field that several parts of a schema name keeps what each says', () => {
  const shared = { properties: { title: { type: 'string', maxLength: 9 }, tags: { type: 'array' } } }
  const schema = { properties: { title: {}, tags: { minItems: 1 } }, allOf: [shared] }
  expect(schemaAt(schema, ['title'])).toMatchObject({ type: 'string', maxLength: 9 })
  expect(schemaAt(schema, ['tags'])).toMatchObject({ type: 'array', minItems: 1 })
})
