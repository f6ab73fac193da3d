# A service whose tools run the SQL that a test gives them, on the tables that the test makes.
lintel: 1
name: tables-mcp
credits: {}
errors:
  no_such_parent: That parent is not there.
schemas:
  statements:
    description: Each is a statement's text with $ for its parameters, and then their values.
    type: array
    items: { type: array, items: { type: string } }
  rows: { type: object, required: [json], properties: { json: { type: string } } }
tools:
  read:
    description: Runs statements, and gives the last one's rows.
    kind: reading
    input:
      type: object
      properties: { statements: { $ref: "#/schemas/statements" }, id: { type: string } }
    output: { $ref: "#/schemas/rows" }
  write:
    description: The same, in a transaction.
    kind: acting
    input:
      type: object
      properties: { statements: { $ref: "#/schemas/statements" }, together: { type: boolean } }
    output: { $ref: "#/schemas/rows" }
    errors: [no_such_parent]
  buy:
    description: The same, for a credit.
    kind: acting
    paid: { exampleCost: 1 }
    input: { type: object, properties: { statements: { $ref: "#/schemas/statements" } } }
    output: { $ref: "#/schemas/rows" }
