import { resolve as absolutePath, basename } from 'node:path'
import type { Definition } from '../definition/definition.js'
import { withOwnKeys } from '../definition/own-keys.js'
import { tellsOfOwnKeys } from './auth.js'
import { checkAuth } from './check/auth.js'
import { checkCredits } from './check/credits.js'
import { findCutTexts } from './check/cut-text.js'
import { checkErrors } from './check/errors.js'
import { checkLimits } from './check/limits/limits.js'
import { warnOfRejectedNames } from './check/names.js'
import { checkQuantities } from './check/quantities.js'
import { checkReferences } from './check/references.js'
import { checkScenarios } from './check/scenarios/scenarios.js'
import { checkSchemas, type ToolSchemas } from './check/schemas.js'
import { checkScopesStated } from './check/scopes.js'
import { checkShape } from './check/shape.js'
import { warnOfManyPages } from './check/tool-list.js'
import { warnOfUnlistedIds } from './check/unlisted-ids.js'
import { checkUpstreams } from './check/upstreams.js'
import { type Diagnostic, inOrder, Report, SpecError } from './diagnostics.js'
import { emitContract } from './emit/contract.js'
import { emitLimitsPage } from './emit/limits-page.js'
import { emitOpenApi } from './emit/openapi.js'
import { emitToolsPage } from './emit/tools-page.js'
import type { JsonObject } from './json.js'
import { applyOverlay, loadSpec, locate } from './load.js'
import type { Model } from './model.js'
import { resolve } from './resolve.js'
import { updateOlderDrafts } from './schema/older-drafts.js'
import type { Spec } from './spec.js'
import { hashOf } from './spec-hash.js'

export interface CompileOptions {
  /** A file to merge over `limits` and `http`. */
  overlay?: string
  /** Gets each warning, even if the spec has mistakes too. */
  warn?: (warning: Diagnostic) => void
}

/** What the runtime needs to serve a spec. Throws `SpecError` with every mistake. */
export function compileDefinition(specDir: string, options: CompileOptions = {}): Definition {
  return definitionOf(compileModel(specDir, options))
}

export function compileModel(specDir: string, { overlay, warn }: CompileOptions = {}): Model {
  const loaded = loadSpec(specDir)
  const specHash = hashOf(loaded.data)
  if (overlay !== undefined) applyOverlay(loaded, overlay)

  const report = new Report((path) => locate(loaded.sources, path), loaded.problems)
  // This needs the spec as it was written, and the checks change it.
  report.warnings.push(...loaded.sources.flatMap(findCutTexts))
  const { spec, schemas } = checkSpec(loaded.data, report)
  for (const warning of inOrder(report.warnings)) warn?.(warning)
  if (report.diagnostics.length > 0) throw new SpecError(report.diagnostics)

  return resolve(spec, schemas, { folder: basename(absolutePath(specDir)), specHash })
}

/** Runs every check, and fills in the data's defaults. */
export function checkSpec(data: JsonObject, report: Report): { spec: Spec; schemas: Map<string, ToolSchemas> } {
  checkScopesStated(data, report)
  updateOlderDrafts(data)
  const spec = checkShape(data, report)
  const schemas = checkSchemas(spec, report)
  checkQuantities(spec, report)
  checkLimits(spec, report)
  checkCredits(spec, report)
  checkAuth(spec, report)
  checkErrors(spec, report)
  checkReferences(spec, schemas, report)
  checkUpstreams(spec, schemas, report)
  checkScenarios(spec, schemas, report)
  warnOfUnlistedIds(spec, schemas, report)
  warnOfRejectedNames(spec, schemas, report)
  warnOfManyPages(spec, report)
  return { spec, schemas }
}

export function definitionOf(model: Model): Definition {
  const documents = {
    contract: emitContract(model),
    openapi: emitOpenApi(model),
    limitsPage: emitLimitsPage(model),
    toolsPage: emitToolsPage(model),
  }
  const definition = { ...model.rules, documents }
  return tellsOfOwnKeys(model.spec) ? withOwnKeys(definition) : definition
}
