export type Subschema = Schema | boolean

export interface Schema {
  [keyword: string]: unknown
  $ref?: string
  $defs?: Record<string, Schema>
  type?: string | string[]
  description?: string
  enum?: unknown[]
  pattern?: string
  properties?: Record<string, Subschema>
  patternProperties?: Record<string, Subschema>
  additionalProperties?: Subschema
  dependentSchemas?: Record<string, Subschema>
  required?: string[]
  items?: Subschema
  prefixItems?: Subschema[]
  allOf?: Subschema[]
  anyOf?: Subschema[]
  oneOf?: Subschema[]
}
