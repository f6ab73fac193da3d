import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { onTestFinished } from 'vitest'
import { stringify } from 'yaml'

export const REPOSITORY = fileURLToPath(new URL('../../..', import.meta.url))

export const fixture = (name: string): string => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url))

/** A folder with these files, removed when the test ends. An object is written as YAML. */
export function folderWith(files: Record<string, string | Buffer | object>): string {
  const folder = mkdtempSync(join(tmpdir(), 'lintel-compiler-'))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(
      join(folder, name),
      typeof content === 'string' || Buffer.isBuffer(content) ? content : stringify(content),
    )
  }
  return folder
}

export const PING = { description: 'Answer.', kind: 'reading' }

/** The smallest spec, with these sections added or replaced. */
export const specWith = (sections: object): object => ({ lintel: 1, name: 'test', tools: { ping: PING }, ...sections })

export const specFolder = (sections: object): string => folderWith({ 'spec.yaml': specWith(sections) })

/** A user's project, whose only dependency is Lintel, with copies of the named fixtures under spec/. */
export function project(fixtures: string[], files: Record<string, string | object> = {}): string {
  const root = folderWith({ 'package.json': '{ "type": "module" }', ...files })
  mkdirSync(join(root, 'node_modules'))
  symlinkSync(REPOSITORY, join(root, 'node_modules', 'lintel'), 'junction')
  for (const name of fixtures) cpSync(fixture(name), join(root, 'spec', name), { recursive: true })
  return root
}

/** A spec of `count` tools that all differ, half of them paid. */
export function manyTools(count: number): object {
  const tool = (index: number): object => ({
    description: `Tool ${index}.`,
    ...(index % 2 ? { kind: 'acting', paid: { exampleCost: 1 } } : { kind: 'reading' }),
    input: {
      required: ['text'],
      properties: {
        text: { type: 'string', maxLength: 10 + index },
        page: { type: 'integer', minimum: 1, default: index + 1 },
        tags: { type: 'array', items: { type: 'string' } },
      },
    },
    output: {
      required: [`n${index}`],
      properties: { [`n${index}`]: { type: 'integer' }, by: { type: 'string', 'x-untrusted': true } },
    },
    example: { text: 'hello' },
  })
  return specWith({
    tools: Object.fromEntries(Array.from({ length: count }, (_, index) => [`tool_${index}`, tool(index)])),
  })
}
