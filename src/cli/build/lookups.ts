// What a module of the service finds by itself at run time, which a bundler cannot follow.
import ts from 'typescript'
import { isCall, pathsBuiltBy } from './built-paths.js'
import { shippedPathOf } from './places.js'

export interface Lookups {
  /** The module's text, with its own location changed to its place beside server.mjs. Lines keep their numbers. */
  relocated: string
  /** Whether it asks where it is, for another end than to load modules. */
  readsFiles: boolean
  /** Paths that it builds, from its own folder. They may have parts that are `COMPUTED`. */
  paths: string[]
  /** If it loads or resolves modules by itself, every string that it holds. */
  names: string[]
  /** Whether it does so under a name that is computed. */
  computesNames: boolean
}

const MAY_LOOK_UP = /import\.meta|__dirname|__filename|createRequire|\brequire\.resolve|\b(import|require)\(\s*[^'"\s]/
const LOADERS = /^(import|require|require\.resolve|import\.meta\.resolve|createRequire\(.*\)(\.resolve)?)$/s
/** What CommonJS gives a module, and what stands for each. */
const COMMON_JS = new Map([
  ['__dirname', 'dirname'],
  ['__filename', 'filename'],
])

function nodesIn(source: ts.SourceFile): ts.Node[] {
  const nodes: ts.Node[] = []
  const visit = (node: ts.Node): void => {
    nodes.push(node)
    node.forEachChild(visit)
  }
  visit(source)
  return nodes
}

const isNameOf = (node: ts.Node): boolean => 'name' in node.parent && node.parent.name === node

/** The member of a location that stands for a node, if the node asks where its module is. */
function memberFor(node: ts.Node, declared: Set<string>): string | undefined {
  if (ts.isMetaProperty(node) && node.keywordToken === ts.SyntaxKind.ImportKeyword) return ''
  if (!ts.isIdentifier(node) || declared.has(node.text) || isNameOf(node)) return undefined
  if (node.text === 'require' && node.parent.getText() === 'require.resolve') return '.require'
  return COMMON_JS.has(node.text) ? `.${COMMON_JS.get(node.text)}` : undefined
}

export function lookupsIn(path: string, text: string): Lookups | undefined {
  if (!MAY_LOOK_UP.test(text)) return undefined
  const nodes = nodesIn(ts.createSourceFile(path, text, ts.ScriptTarget.Latest, true))
  const declared = new Set(
    nodes.flatMap((node) => {
      const declares = ts.isVariableDeclaration(node) || ts.isParameter(node) || ts.isImportSpecifier(node)
      return declares || ts.isBindingElement(node) ? node.name.getText() : []
    }),
  )
  const asking = nodes.filter((node) => memberFor(node, declared) !== undefined)
  const location = `lintelLocationOf(${JSON.stringify(shippedPathOf(path).split('/').map(encodeURIComponent).join('/'))})`
  const relocated = asking.reduceRight(
    (whole, node) => whole.slice(0, node.getStart()) + location + memberFor(node, declared) + whole.slice(node.end),
    text,
  )

  // esbuild follows an import of a literal name, and such a require unless the module has made its own.
  const isFollowed = (node: ts.Node): boolean => {
    if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node) || ts.isLiteralTypeNode(node)) return true
    const callee = isCall(node) && node.arguments?.[0] && ts.isStringLiteralLike(node.arguments[0]) && node.expression
    return !!callee && /^(import|require)$/.test(callee.getText()) && !declared.has(callee.getText())
  }
  const calls = nodes.filter(isCall).filter((call) => !isFollowed(call))
  const loads = calls.filter(({ expression }) => LOADERS.test(expression.getText()))
  const makesRequire = calls.some(({ expression }) => expression.getText().endsWith('createRequire'))
  const strings = nodes.flatMap((node) =>
    (ts.isStringLiteralLike(node) || ts.isTemplateHead(node)) && !isFollowed(node.parent) ? node.text : [],
  )
  const isForLoading = ({ parent }: ts.Node): boolean =>
    parent.getText().endsWith('.resolve') || (isCall(parent.parent) && /createRequire\(/.test(parent.parent.getText()))
  return {
    relocated,
    readsFiles: asking.some((node) => !isForLoading(node)),
    paths: asking.length > 0 ? pathsBuiltBy(nodes.filter((node) => !isFollowed(node))) : [],
    names: loads.length > 0 || makesRequire ? strings : [],
    computesNames: loads.some(({ arguments: [first] = [] }) => first && !ts.isStringLiteralLike(first)),
  }
}
