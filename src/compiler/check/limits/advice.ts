// What people write when they copy a product's page of limits, and how a spec says it.
import type { Path } from '../../diagnostics.js'

type Advice = readonly (readonly [written: RegExp, fix: string])[]

const IN_DIGITS = 'Write a number in digits alone, as in 10000.'
const WEEKS_AND_YEARS = [
  /week|quarter|year|annual/,
  'No limit spans that. The nearest are period: day and period: month.',
] as const

const ONE_NUMBER: Advice = [
  [/^\d+ ?(\/|per )/, 'Give the span apart, as in max: 60, window: 1m.'],
  [/^\d[\d,_ ]+\d$|^[\d.]+ ?[km]$/, IN_DIGITS],
  [/^\d*\.\d+$/, 'For a part of one, give a whole number in a longer span.'],
]
const NO_NUMBER = /^(unlimited|no limit|infinit[ey]|-1|none|no|no access|never|off|false|null|n\/a)$/

const FOR_VALUES: Record<string, Advice> = {
  counts: [
    [/concurren|parallel|flight|active/, 'For calls at one time, write running.'],
    [/spend|cost|token/, 'For what calls cost, write credits.'],
    [/call/, 'Write calls.'],
  ],
  per: [
    [/^(second|minute|hour|day|week|month)$/, 'It says whose budget this is. The span goes in window or period.'],
    [/org|tenant|team|workspace|customer|project/, 'Write account.'],
    [/key|token/, 'Write key.'],
    [/tool/, 'Write one limit for each tool, with tools: [NAME].'],
  ],
  max: [
    [NO_NUMBER, 'For no limit, remove this one, or lift it by plan: { default: 60, pro: unlimited }. 0 is no access.'],
    ...ONE_NUMBER,
  ],
  'max.*': [[NO_NUMBER, 'Write 0 for no access, or unlimited for no limit.'], ...ONE_NUMBER],
  window: [
    [/^(second|minute|hour)$/, 'Give it a number, as in 1 minute.'],
    [/^(day|daily)$/, 'Write 24h, or period: day for the calendar day.'],
    [/month/, 'Write period: month in its place.'],
    WEEKS_AND_YEARS,
  ],
  period: [
    WEEKS_AND_YEARS,
    [/^hourly$/, 'Write hour.'],
    [/^daily$/, 'Write day.'],
    [/month/, 'Write month.'],
    [/^\d|second/, 'A length of time goes in window, as in window: 1s.'],
  ],
  algorithm: [
    [/bucket|token|leaky|gcra/, 'Write bucket.'],
    [/rolling|sliding|moving/, 'Write sliding.'],
    [/fixed/, 'Write fixed.'],
  ],
}

const FOR_KEYS: Advice = [
  [/^\d{3}$/, IN_DIGITS],
  [/^(limit|rate|quota)$/, 'The number goes in max.'],
  [/^(soft|enforced)$/, 'For a limit that refuses nothing, write enforce: false.'],
]

const fixFor = (advice: Advice | undefined, written: string): string | undefined =>
  advice?.find(([pattern]) => pattern.test(written.toLowerCase()))?.[1]

export function adviceOnLimitValue([section, , key, plan]: Path, value: unknown): string | undefined {
  if (section !== 'limits' || (typeof value === 'object' && value !== null)) return undefined
  // Inside { }, YAML ends 10,000 at the comma, and takes 000 for a key.
  if (value === null && /^\d{3}$/.test(String(plan))) return IN_DIGITS
  return fixFor(FOR_VALUES[plan === undefined ? String(key) : `${key}.*`], String(value))
}

export const adviceOnLimitKey = ([section]: Path, key: string): string | undefined =>
  section === 'limits' ? fixFor(FOR_KEYS, key) : undefined
