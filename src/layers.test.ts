import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import ts from 'typescript'
import { describe, expect, test } from 'vitest'

const ROOT = join(import.meta.dirname, '..')
/** Each may import those after it. */
const LAYERS = [
  'cli',
  'index.ts',
  'testing',
  'server',
  'web',
  'operations',
  'compiler',
  'runtime',
  'store',
  'definition',
]
const KIT_LAYERS = [
  'main.ts',
  'cli.ts',
  'commands',
  'reports',
  'load',
  'checks',
  'run',
  'client',
  'limits',
  'generate',
  'guess',
  'tools',
  'setup',
  'fixtures',
  'progress.ts',
  'verdict.ts',
  'wire',
  'io.ts',
  'config',
  'secrets.ts',
  'json.ts',
  'package-info.ts',
]
const SERVICES = readdirSync(join(ROOT, 'src/services'))

const sources = ['src', 'conformance/src']
  .flatMap((folder) => readdirSync(join(ROOT, folder), { recursive: true }).map((file) => `${folder}/${file}`))
  .filter((file) => /\.(ts|sql)$/.test(file) && !/\.test\.ts$|test-support|compiler\/fixtures|cli\/template/.test(file))
  .map((file) => ({ file, text: readFileSync(join(ROOT, file), 'utf8') }))

function specifierOf(node) {
  if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node)) return node.moduleSpecifier
  if (ts.isImportTypeNode(node)) return node.argument.literal
  if (ts.isCallExpression(node) && node.expression.kind === ts.SyntaxKind.ImportKeyword) return node.arguments[0]
}

function importsOf({ file, text }) {
  const names = []
  const visit = (node) => {
    const specifier = specifierOf(node)
    if (specifier && ts.isStringLiteralLike(specifier)) names.push(specifier.text)
    ts.forEachChild(node, visit)
  }
  if (file.endsWith('.ts')) visit(ts.createSourceFile(file, text, ts.ScriptTarget.Latest))
  return names.map((name) => ({
    file,
    target: name.startsWith('.') ? join(dirname(file), name).replace(/\.js$/, '.ts') : name,
  }))
}

const imports = sources.flatMap(importsOf)

/** The two entries of one folder that an import leads between: `a/b/c.ts` to `a/d.ts` leads from `a/b` to `a/d.ts`. */
function siblingsOf({ file, target }) {
  const paths = [file.split('/'), target.split('/')]
  const fork = paths[0].findIndex((part, index) => part !== paths[1][index])
  return fork === -1 ? [file, target] : paths.map((parts) => parts.slice(0, fork + 1).join('/'))
}

/** Circles among a folder's files and subfolders. A circle of files is one too, in the folder that holds them all. */
function circlesIn(found) {
  const steps = found.map((one) => {
    const [from, to] = siblingsOf(one)
    return { from, to, text: `${one.file} -> ${one.target}` }
  })
  const circles = []
  const seen = new Set()
  const follow = (entry, trail) => {
    const start = trail.findIndex(({ from }) => from === entry)
    if (start !== -1) circles.push(trail.slice(start).map(({ text }) => text))
    if (seen.has(entry)) return
    seen.add(entry)
    const onward = new Map(steps.filter(({ from }) => from === entry).map((step) => [step.to, step]))
    for (const step of onward.values()) follow(step.to, [...trail, step])
  }
  for (const { from } of steps) follow(from, [])
  return circles
}

function isAllowed({ file, target }) {
  const [top, layer, service] = file.split('/')
  const [targetTop, targetLayer] = target.split('/')
  if (top === 'conformance') return !['src', 'generated', 'lintel'].includes(targetTop)
  if (layer === 'services') {
    return !['src', 'generated'].includes(targetTop) || new RegExp(`^(src/services|generated)/${service}/`).test(target)
  }
  if (/^(zod|@modelcontextprotocol|generated|conformance)/.test(target)) return false
  // Tests of a spec that was edited and not generated again would pass for the wrong reason.
  if (layer === 'testing' && target === 'src/compiler/spec-hash.ts') return true
  if (target === 'yaml' || targetLayer === 'compiler') return layer === 'cli' || layer === 'compiler'
  return targetTop !== 'src' || LAYERS.indexOf(targetLayer) >= LAYERS.indexOf(layer)
}

test('imports run one way', () => {
  expect(imports.length).toBeGreaterThan(500)
  expect(imports.filter((found) => !isAllowed(found))).toEqual([])
})

test("the kit's imports run one way", () => {
  const rankOf = (path) => KIT_LAYERS.indexOf(path.split('/')[2])
  const inKit = imports.filter(({ target }) => target.startsWith('conformance/'))
  expect(inKit.length).toBeGreaterThan(500)
  expect(inKit.filter(({ file, target }) => rankOf(file) === -1 || rankOf(target) < rankOf(file))).toEqual([])
})

test('imports form no circle', () => {
  expect(circlesIn(imports)).toEqual([])
})

describe('the search for circles', () => {
  const circlesAmong = (files) => circlesIn(Object.entries(files).flatMap(([file, text]) => importsOf({ file, text })))

  test.each([
    "import {\n  one,\n  two,\n} from './a.js'",
    "import type { One } from './a.js'",
    "import './a.js'",
    "export * from './a.js'",
    "const load = () =>\n  import(\n    './a.js'\n  )",
    "type One = import('./a.js').One",
  ])('sees %j', (text) => {
    expect(circlesAmong({ 'x/a.ts': "import { b } from './b.js'", 'x/b.ts': text })).toEqual([
      ['x/a.ts -> x/b.ts', 'x/b.ts -> x/a.ts'],
    ])
  })

  test('names a circle of folders whose files form none', () => {
    const files = {
      'x/a/one.ts': "import '../b/one.js'",
      'x/b/two.ts': "import '../c/deep/one.js'",
      'x/c/two.ts': "import '../a/two.js'",
    }
    expect(circlesAmong(files)).toEqual([
      ['x/a/one.ts -> x/b/one.ts', 'x/b/two.ts -> x/c/deep/one.ts', 'x/c/two.ts -> x/a/two.ts'],
    ])
  })

  test('takes neither two ways to one file nor a quoted import for a circle', () => {
    const files = {
      'x/a.ts': "import './b.js'\nimport './c.js'",
      'x/b.ts': "import './c.js'",
      'x/c.ts': "const emitted = `\nimport { a } from './a.js'`",
    }
    expect(circlesAmong(files)).toEqual([])
  })
})

test("nothing outside a service's folder knows its name", () => {
  const outside = sources.filter(({ file }) => !file.startsWith('src/services/'))
  const wordsOf = (text) => text.toLowerCase().replaceAll("from '@eslint-community/", '')
  const naming = outside.filter(({ text }) => SERVICES.some((name) => wordsOf(text).includes(name)))
  expect(naming.map(({ file }) => file)).toEqual([])
})
