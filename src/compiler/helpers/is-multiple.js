/**
 * `multipleOf` as people mean it. In binary, 111848.18 is no multiple of 0.01, and a quotient is off by more the larger it is.
 * @param {number} value
 * @param {number} step
 */
export function isMultiple(value, step) {
  const quotient = Math.abs(value / step)
  if (quotient < 1e12) return Math.abs(quotient - Math.round(quotient)) < Math.max(1e-9, quotient * 5e-16)
  if (!Number.isFinite(value)) return false

  // Beyond that, the error nears a whole step, so the decimal digits decide.
  /** @param {number} number */
  function decimal(number) {
    const [mantissa = '', exponent] = Math.abs(number).toExponential().split('e')
    const digits = mantissa.replace('.', '')
    return { digits: BigInt(digits), power: Number(exponent) - digits.length }
  }
  const [whole, part] = [decimal(value), decimal(step)]
  const shift = 10n ** BigInt(Math.abs(whole.power - part.power))
  return (whole.power > part.power ? (whole.digits * shift) % part.digits : whole.digits % (part.digits * shift)) === 0n
}
