import { isCall, type Step } from '../../../definition/scenarios.js'
import { suggest } from '../../../definition/suggest.js'
import type { Path, Report } from '../../diagnostics.js'
import { mapValues, own } from '../../json.js'
import { unrolled } from '../../schema/recursion.js'
import type { KeptId, Spec } from '../../spec.js'
import { milliseconds, SECOND } from '../../units.js'
import type { ToolSchemas } from '../schemas.js'
import { checkArguments } from './arguments.js'
import { checkPlaceholders, type Kept, typesInWords } from './placeholders.js'
import { ANYTHING, mayBe } from './pointers.js'
import { checkRefusal, checkRole } from './refusals.js'
import { ResultChecks } from './results.js'

const LONGEST_WAIT_SECONDS = 30

/** Finds the steps that no server could pass, and those that none could fail. */
export function checkScenarios(spec: Spec, schemas: ReadonlyMap<string, ToolSchemas>, report: Report): void {
  const results = new ResultChecks(spec, report)

  function checkStep(step: Step, kept: Kept, path: Path): void {
    if (!isCall(step)) {
      if (milliseconds(step.wait) <= LONGEST_WAIT_SECONDS * SECOND) return
      report.add('invalid-value', [...path, 'wait'], `must be at most ${LONGEST_WAIT_SECONDS}s, not ${step.wait}.`)
      return
    }
    report.expectDeclared([...path, 'call'], step.call, 'tools', spec.tools)
    checkPlaceholders({ with: step.with, says: step.says }, kept, path, report)
    const tool = own(spec.tools, step.call)
    const ofTool = schemas.get(step.call) ?? {}
    // Without a part of the tool that was taken out for its own mistake, a sound step could seem to have one.
    const isSound = tool && !report.hasDiscardedWithin(['tools', step.call])
    if (isSound) {
      checkRole(step, tool, spec, path, report)
      checkRefusal(step, tool, spec, path, report)
      checkArguments(step, ofTool, kept, path, report)
    }
    results.check(step, isSound && ofTool.output ? [unrolled(ofTool.output)] : ANYTHING, kept, path)
  }

  const keptBy = mapValues(spec.scenarios, (steps, name) => {
    const kept: Kept = new Map()
    for (const [index, step] of steps.entries()) checkStep(step, kept, ['scenarios', name, index])
    return kept
  })
  for (const [name, { source }] of Object.entries(spec.resources)) {
    if (source && 'scenario' in source) checkSource(source, keptBy, spec, ['resources', name, 'source'], report)
  }
}

function checkSource(source: KeptId, keptBy: Record<string, Kept>, spec: Spec, path: Path, report: Report): void {
  const { scenario, keep } = source
  const isDeclared = report.expectDeclared([...path, 'scenario'], scenario, 'scenarios', spec.scenarios)
  if (!isDeclared || report.isDiscarded(['scenarios', scenario])) return
  const withRole = spec.scenarios[scenario]?.findIndex((step) => isCall(step) && step.as) ?? -1
  if (withRole >= 0) {
    const reason = 'The kit runs it as whoever needs an id, so leave as out.'
    report.add('conflict', [...path, 'scenario'], `names ${scenario}, whose step ${withRole + 1} uses as. ${reason}`)
  }
  const kept = keptBy[scenario] as Kept
  const id = kept.get(keep)
  if (!id) {
    const fix = suggest(keep, [...kept.keys()]) ?? `It keeps ${[...kept.keys()].join(', ') || 'nothing'}.`
    report.add(
      'undeclared',
      [...path, 'keep'],
      `names ${JSON.stringify(keep)}, which ${scenario} does not keep. ${fix}`,
    )
  } else if (!mayBe(id, 'string') && !mayBe(id, 'number')) {
    report.add('pointer', [...path, 'keep'], `names ${keep}, which is ${typesInWords(id)}. An id is text or a number.`)
  }
}
