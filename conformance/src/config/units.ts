const MILLISECONDS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 }
const BYTES: Record<string, number> = { B: 1, kB: 1000, KiB: 1024, MB: 1_000_000, MiB: 1_048_576 }

function measure(text: string, units: Record<string, number>): number {
  const [, amount, unit = ''] = /^([\d.]+) ?([A-Za-z]+)$/.exec(text) ?? []
  return Math.round(Number(amount) * (units[unit] ?? Number.NaN))
}

/** NaN when the text is not a duration. */
export function millisecondsOf(duration: string): number {
  return measure(duration, MILLISECONDS)
}

/** NaN for `KB`, which some write for 1000 bytes and some for 1024. */
export function bytesOf(size: string | number): number {
  return typeof size === 'number' ? size : measure(size, BYTES)
}

export function inSeconds(milliseconds: number): string {
  return `${Number((milliseconds / 1000).toFixed(1))} s`
}

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`
