// The paths that a module puts together, as far as its text shows them.
import ts from 'typescript'

/** Stands for a part that is computed. */
export const COMPUTED = '\0'

const PATH_BUILDERS = /(^|\.)(URL|join|resolve|require)$|^createRequire\(/
const LOCATION = /import\.meta|dirname/i

export const isCall = (node: ts.Node): node is ts.CallExpression | ts.NewExpression =>
  ts.isCallExpression(node) || ts.isNewExpression(node)

const isSum = (node: ts.Node): node is ts.BinaryExpression =>
  ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.PlusToken

function constantsIn(nodes: ts.Node[]): Map<string, string> {
  return new Map(
    nodes
      .filter(ts.isVariableDeclaration)
      .flatMap(({ name, initializer, parent }) =>
        initializer && ts.isStringLiteralLike(initializer) && parent.flags & ts.NodeFlags.Const
          ? [[name.getText(), initializer.text] as const]
          : [],
      ),
  )
}

/**
 * Each path that the nodes build, from the module's folder. It is taken to start there even if it starts with a
 * variable, which may well hold that folder.
 */
export function pathsBuiltBy(nodes: ts.Node[]): string[] {
  const constants = constantsIn(nodes)

  function textOf(node: ts.Node): string {
    if (ts.isStringLiteralLike(node)) return node.text
    if (ts.isIdentifier(node)) return constants.get(node.text) ?? COMPUTED
    if (isSum(node)) return textOf(node.left) + textOf(node.right)
    if (!ts.isTemplateExpression(node)) return COMPUTED
    return node.head.text + node.templateSpans.map((span) => textOf(span.expression) + span.literal.text).join('')
  }

  function pathOf(node: ts.Node): string | undefined {
    const isFromHere = (): boolean => LOCATION.test(node.getText())
    if (isSum(node) || ts.isTemplateExpression(node)) {
      const text = textOf(node)
      return isFromHere() && !isSum(node.parent) && text.startsWith(`${COMPUTED}/`) ? text.slice(2) : undefined
    }
    if (!isCall(node) || !PATH_BUILDERS.test(node.expression.getText())) return undefined
    const [first, ...others] = (node.arguments ?? []).map(textOf)
    if (first === undefined) return undefined
    if (node.expression.getText().endsWith('URL')) {
      return others.length > 0 && (isFromHere() || !first.includes(COMPUTED)) ? first : undefined
    }
    const path = (first === COMPUTED ? others : [first, ...others]).join('/')
    return path !== '' && (!path.startsWith(COMPUTED) || (first === COMPUTED && isFromHere())) ? path : undefined
  }

  return nodes.flatMap((node) => pathOf(node) ?? [])
}
