import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { expect, test } from 'vitest'

const ROOT = join(import.meta.dirname, '..')
/** Each may import those after it. */
const LAYERS = [
  'cli',
  'index.js',
  'testing',
  'server',
  'web',
  'operations',
  'compiler',
  'runtime',
  'store',
  'definition',
]
const SERVICES = readdirSync(join(ROOT, 'src/services'))

const sources = ['src', 'conformance/src']
  .flatMap((folder) => readdirSync(join(ROOT, folder), { recursive: true }).map((file) => `${folder}/${file}`))
  .filter((file) => /\.(ts|sql)$/.test(file) && !/\.test\.ts$|test-support|compiler\/fixtures|cli\/template/.test(file))
  .map((file) => ({ file, text: readFileSync(join(ROOT, file), 'utf8') }))

const imports = sources.flatMap(({ file, text }) =>
  [...text.matchAll(/(?:^(?:import|export|\}) .*?from |import\()'([^'$]+)'/gm)].map(([, name]) => ({
    file,
    target: name.startsWith('.') ? relative(ROOT, join(ROOT, dirname(file), name)) : name,
  })),
)

function isAllowed({ file, target }) {
  const [top, layer, service] = file.replace(/\.ts$/, '.js').split('/')
  const [targetTop, targetLayer] = target.split('/')
  if (top === 'conformance') return !['src', 'generated', 'lintel'].includes(targetTop)
  if (layer === 'services') {
    return !['src', 'generated'].includes(targetTop) || new RegExp(`^(src/services|generated)/${service}/`).test(target)
  }
  if (/^(zod|@modelcontextprotocol|generated|conformance)/.test(target)) return false
  // Tests of a spec that was edited and not generated again would pass for the wrong reason.
  if (layer === 'testing' && target === 'src/compiler/spec-hash.js') return true
  if (target === 'yaml' || targetLayer === 'compiler') return layer === 'cli' || layer === 'compiler'
  return targetTop !== 'src' || LAYERS.indexOf(targetLayer) >= LAYERS.indexOf(layer)
}

test('imports run one way', () => {
  expect(imports.length).toBeGreaterThan(500)
  expect(imports.filter((found) => !isAllowed(found))).toEqual([])
})

test("nothing outside a service's folder knows its name", () => {
  const outside = sources.filter(({ file }) => !file.startsWith('src/services/'))
  const wordsOf = (text) => text.toLowerCase().replaceAll("from '@eslint-community/", '')
  const naming = outside.filter(({ text }) => SERVICES.some((name) => wordsOf(text).includes(name)))
  expect(naming.map(({ file }) => file)).toEqual([])
})
