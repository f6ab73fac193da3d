import openapiTypescript, { astToString, type OpenAPI3 } from 'openapi-typescript'

export async function emitOpenApiTypes(document: object): Promise<string> {
  return astToString(await openapiTypescript(structuredClone(document) as OpenAPI3, { silent: true }))
}
