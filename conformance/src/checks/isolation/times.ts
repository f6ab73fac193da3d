const TIME = /(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)? ?(Z|[+-]\d\d(?::?\d\d)?)?)?/g
const QUARTER_HOUR = 900_000
/** From the date line's one side to its other. */
const WIDEST_SHIFT = 26 * 3_600_000

interface Time {
  /** As the clock on the wall has it, to the minute. */
  wall: number
  seconds: string
  offset: string
}

function timesIn(text: string): Time[] {
  return [...text.matchAll(TIME)].map(([, day, clock = '00:00', seconds = '', offset = '']) => ({
    wall: Date.parse(`${day}T${clock}Z`),
    seconds,
    offset: offset.replace(/Z|[+-]00(:?00)?$/, '+00'),
  }))
}

/**
 * Whether a time in the text is now told in another zone. A day or a round time may also have moved on by itself,
 * so that is only `likely`.
 */
export function zoneShift(before: string, after: string): 'certain' | 'likely' | undefined {
  const later = timesIn(after)
  const shifts = timesIn(before).map(({ wall, seconds, offset }, index) => {
    const now = later[index]
    if (!now) return undefined
    const shift = Math.abs(now.wall - wall)
    const byQuarters = shift > 0 && shift <= WIDEST_SHIFT && shift % QUARTER_HOUR === 0 && now.seconds === seconds
    if (byQuarters && /[1-9]/.test(seconds)) return 'certain'
    return byQuarters || now.offset !== offset ? 'likely' : undefined
  })
  return shifts.includes('certain') ? 'certain' : shifts.find(Boolean)
}
