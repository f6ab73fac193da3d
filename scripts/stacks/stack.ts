import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { parse } from 'yaml'
import { z } from 'zod'
import { ROOT } from '../lib/cli.js'

export const STACKS = join(ROOT, 'scripts/stacks')

/** The kit is given the URL alone, or the target and its contract. */
export const RUNS = ['url', 'contract'] as const
export type RunName = (typeof RUNS)[number]

const Finding = z.strictObject({
  /** The id of a result, or the ids of several that show one fault. */
  check: z.union([z.string().transform((id) => [id]), z.array(z.string()).min(1)]),
  status: z.enum(['failed', 'warning']),
  runs: z.array(z.enum(RUNS)).min(1),
  why: z.string().min(1),
  /** Bash, with the helpers of confirm.sh. It exits 0 only if the fault is there. */
  confirm: z.string().min(1),
})
export type Finding = z.infer<typeof Finding>

const Expected = z.strictObject({
  /** The server has one child process for each open session, so it must have none after a run. */
  childPerSession: z.boolean().default(false),
  findings: z.array(Finding),
})

/** As much of a target as a run by URL and the confirmations need. */
const Target = z.object({
  auth: z.union([z.literal('none'), z.object({ header: z.string() })]).optional(),
  keys: z
    .object({
      primary: z.string(),
      other: z.string().optional(),
      scoped: z.array(z.object({ token: z.string() })).optional(),
    })
    .optional(),
})

export interface Stack extends z.infer<typeof Expected> {
  name: string
  targetFile: string
  /** Under the names that confirm.sh knows. What the stack lacks is empty. */
  access: Record<'KEY' | 'OTHER_KEY' | 'READ_KEY' | 'KEY_HEADER', string>
}

function read<T>(file: string, schema: z.ZodType<T>): T {
  const parsed = schema.safeParse(parse(readFileSync(file, 'utf8')))
  if (!parsed.success) throw new Error(`${file}:\n${z.prettifyError(parsed.error)}`)
  return parsed.data
}

export const stackNames = (): string[] =>
  readdirSync(STACKS).filter((name) => existsSync(join(STACKS, name, 'target.yaml')))

export function loadStack(name: string): Stack {
  if (!stackNames().includes(name)) throw new Error(`There is no stack ${name}. Try ${stackNames().join(', ')}.`)
  const targetFile = join(STACKS, name, 'target.yaml')
  const { auth, keys } = read(targetFile, Target)
  const access = {
    KEY: keys?.primary ?? '',
    OTHER_KEY: keys?.other ?? '',
    READ_KEY: keys?.scoped?.[0]?.token ?? '',
    KEY_HEADER: typeof auth === 'object' ? auth.header : '',
  }
  return { name, targetFile, access, ...read(join(STACKS, name, 'expected.yaml'), Expected) }
}
