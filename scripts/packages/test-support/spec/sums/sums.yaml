# A spec that is nothing like the template, for an installed package to compile and serve.
lintel: 1
name: sums
tools:
  add:
    description: Adds two numbers.
    kind: reading
    input:
      type: object
      required: [a, b]
      properties: { a: { type: number }, b: { type: number }, for: { type: string, format: email } }
    output: { type: object, required: [sum], properties: { sum: { type: number } } }
    example: { a: 1, b: 2 }
