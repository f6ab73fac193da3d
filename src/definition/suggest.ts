/** Offers the known name that shares most letter pairs with a misspelt one, if any comes close. */
export function suggest(name: string, known: readonly string[]): string | undefined {
  const pairsOf = (word: string): Set<string> => {
    const padded = ` ${word.toLowerCase().replaceAll(/[-_]/g, '')} `
    return new Set(Array.from({ length: padded.length - 1 }, (_, index) => padded.slice(index, index + 2)))
  }
  const wanted = pairsOf(name)
  const scored = known.map((candidate) => {
    const pairs = pairsOf(candidate)
    const shared = [...pairs].filter((pair) => wanted.has(pair)).length
    return { candidate, likeness: (2 * shared) / (pairs.size + wanted.size) }
  })
  const [best] = scored.sort((a, b) => b.likeness - a.likeness)
  return best && best.likeness >= 0.5 ? `Did you mean ${best.candidate}?` : undefined
}
