import { execFileSync } from 'node:child_process'
import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createJiti } from 'jiti'
import ts from 'typescript'
import { describe, expect, test } from 'vitest'
import { compileDefinition } from './compile.js'
import { header } from './emit/print.js'
import { generate } from './generate.js'
import { fixture, manyTools, PING, project, REPOSITORY, specWith } from './test-support/project.js'

const read = (...path) => readFileSync(join(...path), 'utf8')
const CLEAN = { written: [], stale: [], orphaned: [] }

describe('generate', () => {
  test('writes the expected output', async () => {
    const root = project(['notes'])
    await generate(root, 'notes')
    for (const file of ['service.ts', 'contract.json', 'limits-and-errors.md', 'tools.md']) {
      await expect(read(root, 'generated/notes', file)).toMatchFileSnapshot(fixture(`expected/${file}.txt`))
    }
  })

  test('finds stale and orphaned files, and touches only those', async () => {
    const root = project(['notes'])
    const output = join(root, 'generated/notes')
    expect((await generate(root, 'notes', { check: true })).stale).toContain('generated/notes/service.ts')
    expect(existsSync(output)).toBe(false)
    await generate(root, 'notes')
    writeFileSync(join(output, 'tools.md'), read(output, 'tools.md').replaceAll('\n', '\r\n'))
    expect(await generate(root, 'notes', { check: true })).toEqual(CLEAN)

    writeFileSync(join(output, 'limits.ts'), '')
    writeFileSync(join(output, 'old.ts'), `${header('notes')}\r\nexport const old = 1\r\n`)
    const [changed, orphaned] = [['generated/notes/limits.ts'], ['generated/notes/old.ts']]
    expect(await generate(root, 'notes', { check: true })).toEqual({ written: [], stale: changed, orphaned })
    expect(await generate(root, 'notes')).toEqual({ written: changed, stale: [], orphaned })
    expect(existsSync(join(output, 'old.ts'))).toBe(false)
    expect(await generate(root, 'notes')).toEqual(CLEAN)
  })

  test("keeps the author's files, folders, links and copies, and does not complain of them", async () => {
    const root = project(['notes'], {
      'generated/notes/README.md': 'Mine.',
      'generated/notes/helpers.ts': 'export {}',
      'generated/notes/other.ts': `${header('other')}\n`,
      'generated/notes/kept.ts/old.ts': `${header('notes')}\n`,
    })
    const output = join(root, 'generated/notes')
    expect((await generate(root, 'notes')).orphaned).toEqual([])
    symlinkSync('absent.ts', join(output, 'link.ts'))
    cpSync(join(output, 'limits.ts'), join(output, 'limits.ts.bak'))
    writeFileSync(join(output, 'patched.ts'), `${read(output, 'service.ts')}export const mine = 1\n`)
    const present = readdirSync(output, { recursive: true })
    expect(await generate(root, 'notes', { check: true })).toEqual(CLEAN)
    expect(await generate(root, 'notes')).toEqual(CLEAN)
    expect(readdirSync(output, { recursive: true })).toEqual(present)
    expect(read(output, 'README.md')).toBe('Mine.')
  })

  test("does not overwrite another tool's output of the same name", async () => {
    const root = project(['notes'], { 'generated/notes/openapi.json': '{}' })
    await expect(generate(root, 'notes')).rejects.toThrow('openapi.json:1:1 Lintel did not write this file')
    expect(readdirSync(join(root, 'generated/notes'))).toEqual(['openapi.json'])
  })

  test('leaves the last good output when the spec has a mistake', async () => {
    const root = project(['notes'])
    await generate(root, 'notes')
    const contents = () => readdirSync(join(root, 'generated/notes')).map((file) => read(root, 'generated/notes', file))
    const before = contents()
    writeFileSync(join(root, 'spec/notes/more.yaml'), 'limit: {}')
    await expect(generate(root, 'notes')).rejects.toThrow('Did you mean limits?')
    expect(contents()).toEqual(before)
  })
})

describe('the generated service', () => {
  async function load(name) {
    const root = project([name])
    await generate(root, name)
    const jiti = createJiti(import.meta.url, { fsCache: false })
    return (await jiti.import(join(root, 'generated', name, 'service.ts'))).defineService({ tools: {} })
  }

  test.each(['notes', 'awkward'])('holds the very definition of %s', async (name) => {
    const { definition, generatedUrl } = await load(name)
    expect(definition).toEqual(compileDefinition(fixture(name)))
    expect(generatedUrl).toMatch(/^file:.*service\.ts$/)
  })

  test('validates: defaults, every problem, no coercion, closed objects', async () => {
    const { create_note, get_note, translate_note } = (await load('notes')).validators
    const input = { text: 'a' }
    expect([create_note.input(input), input]).toEqual([true, { text: 'a', colour: 'white' }])
    expect(translate_note.input({ noteId: 'x', idempotencyKey: 7, other: 1 })).toBe(false)
    expect(translate_note.input.errors.map(({ params }) => params)).toEqual([
      { missingProperty: 'maxCredits' },
      { additionalProperty: 'other', known: 'noteId, maxCredits, idempotencyKey' },
      { format: 'uuid' },
      { type: 'string' },
    ])
    expect(
      [{ text: 'a' }, { text: 'a', secret: 1 }, { text: 'a', _untrusted: [] }].map((one) => get_note.output(one)),
    ).toEqual([true, false, false])
    expect(translate_note.output).toBeNull()
  })

  test('does not take an inherited property for an argument', async () => {
    const { input } = (await load('awkward')).validators.constructor
    expect([input({}), input.errors[0].keyword]).toEqual([false, 'required'])
  })

  test('runs in plain Node once compiled', async () => {
    const root = project(['notes'])
    await generate(root, 'notes')
    cpSync(join(root, 'generated/notes'), join(root, 'dist'), { recursive: true })
    for (const file of readdirSync(join(root, 'dist')).filter((name) => /(?<!\.d)\.ts$/.test(name))) {
      const code = ts.transpile(read(root, 'dist', file), {
        module: ts.ModuleKind.ESNext,
        target: ts.ScriptTarget.ES2022,
        verbatimModuleSyntax: true,
      })
      writeFileSync(join(root, 'dist', file.replace(/ts$/, 'js')), code)
    }
    const script = `import { defineService } from './dist/service.js'
      console.log(defineService({}).validators.get_note.input({ noteId: 'not a uuid' }))`
    expect(execFileSync(process.execPath, ['--input-type=module', '-e', script], { cwd: root, encoding: 'utf8' })).toBe(
      'false\n',
    )
  })
})

test('handlers are held to the spec by the type checker', async () => {
  const good = read(fixture('handlers.ts.txt'))
  const change = (from, to) => {
    expect(good).toContain(from)
    return good.replace(from, to)
  }
  const front = (more) => `import { defineService } from './generated/front/service.js'
    defineService({ tools: { ${more} send: { cost: () => 2 }, priced: { commit: (_, { cost }) => String(cost) },
      plain: (_, { cost }) => String(cost), used: (_, { budget }) => String(budget),
      staged: { prepare: (_, { budget }) => ({ budget }), commit: (_, { charge }, { budget }) => String(charge(budget)) } } })`
  const passedOn = { ...PING, upstream: 'api', request: 'GET /things' }
  const frontSpec = specWith({
    upstreams: { api: { url: 'https://api.example.com', headers: { Account: '{account.id}' } } },
    resources: { thing: { ownedBy: 'upstream' } },
    tools: {
      find: passedOn,
      send: { ...passedOn, kind: 'acting', paid: { exampleCost: 2 } },
      post: { ...passedOn, kind: 'acting', paid: { exampleCost: 2 } },
      priced: { ...PING, kind: 'acting', paid: { price: 1 } },
      plain: { ...PING, kind: 'acting', paid: { price: 1 } },
      used: { ...PING, kind: 'acting', paid: { metered: true, exampleCost: 1 } },
      staged: { ...PING, kind: 'acting', paid: { metered: true, exampleCost: 1 } },
    },
  })
  const wrong = {
    'missing-handler': [change('get_credits: () => ({ balance: 1 }),', ''), /'get_credits' is missing/],
    'missing-owns': [change('owns: { folder: () => true },', ''), /'owns' is missing/],
    'wrong-result': [change('{ balance: 1 }', "{ balance: 'one' }"), /'string' is not assignable to type 'number'/],
    'undeclared-code': [
      change("refuse('not_found', { resource: 'folder' })", "refuse('note_locked', { until: 1 })"),
      /"note_locked"/,
    ],
    'missing-placeholder': [change("{ until: 'noon' }", '{}'), /'until' is missing/],
    'unknown-resource': [change("resource: 'folder'", "resource: 'file'"), /"file"/],
    'wrong-prepared': [change('prepared.words.join', 'prepared.wrods.join'), /'wrods' does not exist/],
    'handler-of-upstream': [front('find: () => "x",'), /'find' does not exist/],
    'cost-beside-price': [front('').replace('priced: {', 'priced: { cost: () => 1,'), /'cost' does not exist/],
    'budget-beside-price': [
      front('').replace('plain: (_, { cost })', 'plain: (_, { budget: cost })'),
      /'budget' does not/,
    ],
    'paid-without-cost': [change('cost: () => 3,', ''), /'cost' is missing/],
  }
  const handler = (index) =>
    index % 2
      ? `{ cost: () => 1, prepare: async ({ page }) => ({ p${index}: page }), commit: (_, __, done) => ({ n${index}: done.p${index} }) }`
      : `({ page }) => ({ n${index}: page })`
  const files = {
    'good.ts': good,
    'front.ts': front(''),
    'shapes.ts': read(fixture('shapes.ts.txt')),
    'many.ts': `import { defineService } from './generated/many/service.js'
      defineService({ tools: { ${Array.from({ length: 500 }, (_, index) => `tool_${index}: ${handler(index)}`).join(',\n')} } })`,
    ...Object.fromEntries(Object.entries(wrong).map(([name, [code]]) => [`${name}.ts`, code])),
  }
  const root = project(['notes', 'awkward'], {
    ...files,
    'spec/front/spec.yaml': frontSpec,
    'spec/many/spec.yaml': manyTools(500),
  })
  const generated = []
  for (const name of ['notes', 'awkward', 'front', 'many']) generated.push(...(await generate(root, name)).written)

  const { config } = ts.readConfigFile(join(REPOSITORY, 'tsconfig.json'), ts.sys.readFile)
  const { options } = ts.convertCompilerOptionsFromJson(config.compilerOptions, REPOSITORY)
  const checked = [...Object.keys(files), ...generated.filter((file) => file.endsWith('.ts'))]
  const program = ts.createProgram(
    checked.map((file) => join(root, file)),
    {
      ...options,
      noUnusedLocals: true,
      typeRoots: [join(REPOSITORY, 'node_modules/@types')],
      paths: { lintel: [join(REPOSITORY, 'src/index.ts')] },
    },
  )
  for (const file of checked) {
    const source = program.getSourceFile(join(root, file))
    const errors = [...program.getSyntacticDiagnostics(source), ...program.getSemanticDiagnostics(source)]
    const text = errors.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, '\n')).join('\n')
    expect(text, file).toMatch(wrong[file.replace('.ts', '')]?.[1] ?? /^$/)
  }
}, 180_000)
