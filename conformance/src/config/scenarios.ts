import { isObject, type JsonObject, leavesOf, type Path } from '../json.js'
import type { Mistake } from './document.js'
import { placeholdersIn } from './placeholders.js'

export interface Upload {
  at: string
  type: string
  base64?: string
  text?: string
  refused?: string
}

export interface Step {
  call?: string
  wait?: string
  as?: 'other' | 'colleague' | 'newcomer' | 'scoped' | 'dailyCapped' | 'noCredits' | 'trialEnded'
  with?: JsonObject
  keep?: Record<string, string>
  expect?: JsonObject
  lacks?: JsonObject
  absent?: string[]
  fetch?: Record<string, string>
  upload?: Upload | Upload[]
  refused?: string
  says?: JsonObject
}

/** A resource that no single call makes: the scenario that does, and the name under which it keeps the id. */
export interface ScenarioSource {
  scenario: string
  keep: string
}

const OF_A_RESULT = ['keep', 'expect', 'lacks', 'absent', 'fetch', 'upload'] as const

export function* scenarioMistakes(name: string, steps: Step[]): Generator<Mistake> {
  const kept = new Set<string>()
  function* unkept(path: Path, value: unknown): Generator<Mistake> {
    for (const [below, leaf] of leavesOf(value)) {
      const unknown = typeof leaf === 'string' && placeholdersIn(leaf).find((word) => !kept.has(word))
      if (!unknown) continue
      const message = `uses {${unknown}}, which no step before it keeps. For the text itself, write {{${unknown}}}.`
      yield { path: [...path, ...below], message }
    }
  }
  for (const [index, step] of steps.entries()) {
    const path = ['scenarios', name, index]
    if (!step.call === !step.wait) yield { path, message: 'needs either call or wait.' }
    const ofResult = OF_A_RESULT.find((key) => step[key])
    if (ofResult && (step.refused || step.wait)) {
      yield { path: [...path, ofResult], message: 'needs a result, and this step has none.' }
    }
    if (step.says && !step.refused) yield { path: [...path, 'says'], message: 'needs refused beside it.' }
    yield* unkept([...path, 'with'], step.with)
    for (const word of Object.keys(step.keep ?? {})) kept.add(word)
    for (const key of ['expect', 'lacks', 'says'] as const) yield* unkept([...path, key], step[key])
  }
}

export function* scenarioSourceMistakes(path: Path, source: ScenarioSource, steps: unknown): Generator<Mistake> {
  if (!Array.isArray(steps)) {
    yield { path: [...path, 'scenario'], message: `names ${source.scenario}, which is not under scenarios.` }
  } else if (!steps.some(({ keep }: Step) => isObject(keep) && Object.hasOwn(keep, source.keep))) {
    yield { path: [...path, 'keep'], message: `names ${source.keep}, which ${source.scenario} does not keep.` }
  } else if (steps.some((step: Step) => step.as)) {
    yield { path: [...path, 'scenario'], message: 'runs as whoever needs an id, so no step of it may have as.' }
  }
}
