import type { AST } from '@eslint-community/regexpp'
import { parsePattern } from '../../patterns/plan.js'

const MAX_LENGTH = 5000
const PREFERRED = `a1A${String.fromCharCode(...Array.from({ length: 94 }, (_, index) => 33 + index))} `

/** A text that probably matches, in which each repetition is taken as near to `repeats` times as it allows. */
export function matchOf(pattern: string, repeats: number): string {
  function textOf(node: AST.Node): string {
    switch (node.type) {
      case 'Pattern':
      case 'Group':
      case 'CapturingGroup':
        return node.alternatives.map(textOf).find(Boolean) ?? ''
      case 'Alternative':
        return node.elements.map(textOf).join('').slice(0, MAX_LENGTH)
      case 'Quantifier': {
        const times = Math.min(Math.max(repeats, node.min), node.max, MAX_LENGTH)
        return textOf(node.element).repeat(times).slice(0, MAX_LENGTH)
      }
      case 'Character':
        return String.fromCodePoint(node.value)
      case 'CharacterClass':
      case 'CharacterSet': {
        const set = new RegExp(node.raw, 'u')
        return [...PREFERRED].find((character) => set.test(character)) ?? ''
      }
      default:
        return ''
    }
  }
  return textOf(parsePattern(pattern))
}
