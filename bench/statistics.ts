/** The nearest-rank percentile; `share` is from 0 to 1. */
export function percentile(values: number[], share: number): number {
  const sorted = Float64Array.from(values).sort()
  return sorted[Math.max(0, Math.ceil(share * sorted.length) - 1)] as number
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b)
  const middle = (sorted.length - 1) / 2
  return ((sorted[Math.floor(middle)] as number) + (sorted[Math.ceil(middle)] as number)) / 2
}

const mean = (values: number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length

/** The least-squares rise from one value to the next. */
export function slope(values: number[]): number {
  const middle = (values.length - 1) / 2
  return (
    mean(values.map((value, index) => (index - middle) * value)) / mean(values.map((_, index) => (index - middle) ** 2))
  )
}
