import { fileURLToPath } from 'node:url'
import ts from 'typescript'
import { expect, test } from 'vitest'

/** Types too, which importing the module would not show. */
function exportedNames(entry) {
  const path = fileURLToPath(new URL(entry, import.meta.url))
  const program = ts.createProgram([path], { noResolve: true, noLib: true, types: [] })
  const file = program.getSourceFile(path)
  expect(file.text).not.toMatch(/^export (type )?\*/m)
  const checker = program.getTypeChecker()
  return checker
    .getExportsOfModule(checker.getSymbolAtLocation(file))
    .map((symbol) => symbol.name)
    .sort()
}

// Whatever is listed here must keep working for ever. Add a name only if users cannot do without it.
test('the names that lintel exports', () => {
  expect(exportedNames('index.ts')).toMatchInlineSnapshot(`
    [
      "Account",
      "AccountLimits",
      "AccountOptions",
      "AccountRecord",
      "AccountRef",
      "ActivityRow",
      "AuditEntry",
      "Authenticate",
      "Authenticated",
      "CommonRefusals",
      "ConnectOptions",
      "Connection",
      "Content",
      "ContentBlock",
      "Context",
      "CreditStatus",
      "Definition",
      "FileContent",
      "FileLink",
      "Files",
      "FixtureTokens",
      "Handler",
      "Hooks",
      "KeyOptions",
      "KeyRecord",
      "LedgerEntry",
      "LimitStatus",
      "LimitUse",
      "LinkOptions",
      "Lintel",
      "LintelError",
      "LintelOptions",
      "MeteredContext",
      "MeteredHandler",
      "OwnLimit",
      "OwnLimitOptions",
      "Owns",
      "PaidContext",
      "PaidHandler",
      "PricedHandler",
      "Seeder",
      "SentenceValue",
      "ServeOptions",
      "Server",
      "Service",
      "SignInLink",
      "Sql",
      "StagedHandler",
      "UsageRow",
      "Validators",
      "connect",
      "createLintel",
      "serve",
    ]
  `)
})

test('the names that lintel/testing exports', () => {
  expect(exportedNames('testing/index.ts')).toMatchInlineSnapshot(`
    [
      "Agent",
      "CallError",
      "Outcome",
      "TestAgentOptions",
      "TestClient",
      "createTestClient",
      "scenariosOf",
    ]
  `)
})
