import ts from 'typescript'

/** A call of esbuild's helper `__name` for what is neither a class nor, by its capital, a constructor. */
function namesPlainFunction(node: ts.Node): node is ts.CallExpression {
  if (!ts.isCallExpression(node) || !ts.isIdentifier(node.expression) || node.expression.text !== '__name') return false
  const [target, name] = node.arguments
  if (!target || !name || !ts.isStringLiteral(name) || /^[A-Z]/.test(name.text)) return false
  return ts.isIdentifier(target) || ts.isArrowFunction(target) || ts.isFunctionExpression(target)
}

/**
 * Some packages, oidc-provider among them, go by the names of their classes, so the bundle is made with `keepNames`.
 * That also sets the name of every closure as it is made, which slows each request. This undoes it for those, whose
 * names then come from their variables. Lines keep their numbers.
 */
export function keepOnlyClassNames(code: string): string {
  const source = ts.createSourceFile('server.mjs', code, ts.ScriptTarget.Latest)
  const kept: string[] = []
  let from = 0
  function leaveOut(start: number, end: number): void {
    kept.push(code.slice(from, start))
    from = end
  }
  function visit(node: ts.Node): void {
    if (!namesPlainFunction(node)) return void node.forEachChild(visit)
    const target = node.arguments[0] as ts.Expression
    // `__name(target, "name")` becomes `(target)`.
    leaveOut(node.getStart(source), node.expression.end)
    visit(target)
    leaveOut(target.end, node.end - 1)
  }
  visit(source)
  return kept.join('') + code.slice(from)
}
