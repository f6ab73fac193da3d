import { fileURLToPath } from 'node:url'
import { generate } from '../compiler/generate.js'

export default async function setUp() {
  await generate(fileURLToPath(new URL('project', import.meta.url)), 'notes')
  await generate(fileURLToPath(new URL('tables-project', import.meta.url)), 'tables')
}
