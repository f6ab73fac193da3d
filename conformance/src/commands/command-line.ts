// What is read from the words themselves, before or apart from the parser that judges them.
import { dirname, resolve } from 'node:path'
import { parseArgs } from 'node:util'
import { Source } from '../config/document.js'
import { valueAt } from '../json.js'
import { type ReportFiles, removeReports } from '../reports/files.js'

const FILE = { type: 'string' } as const
const OUTPUTS = { json: FILE, junit: FILE, html: FILE }
const INPUTS = { contract: FILE, overlay: FILE, baseline: FILE, 'known-failures': FILE }

const isText = (value: unknown): value is string => typeof value === 'string'

/** Before the options are judged, as a mistake in one must not leave an earlier run's report in place. */
export function removeReportsNamedIn([command, ...args]: string[]): void {
  const { values, positionals } = parseArgs({ args, options: { ...OUTPUTS, ...INPUTS }, strict: false })
  if ((command !== 'run' && command !== 'load') || values.help || values.h) return
  const reports: ReportFiles = Object.fromEntries(
    Object.keys(OUTPUTS).flatMap((format) => (isText(values[format]) ? [[format, values[format]]] : [])),
  )
  const named = Object.keys(INPUTS).map((option) => values[option])
  removeReports(reports, [...positionals, ...positionals.map(contractNamedIn), ...named].filter(isText))
}

function contractNamedIn(target: string): string | undefined {
  try {
    const contract = valueAt(Source.read(target).value, ['contract'])
    return isText(contract) ? resolve(dirname(target), contract) : undefined
  } catch {
    // It is a URL or an option's value, or else the run will say what is wrong with it.
    return undefined
  }
}

/** The words that bear on the verdict: all but the command, its target and where the reports go. */
export function typedOptions([, ...args]: string[], target: string): string[] {
  const { tokens } = parseArgs({ args, options: { ...OUTPUTS, ...INPUTS }, strict: false, tokens: true })
  const leftOut = tokens.flatMap((token) => {
    if (token.kind === 'positional') return token.value === target ? [token.index] : []
    if (token.kind !== 'option' || !Object.hasOwn(OUTPUTS, token.name)) return []
    return token.inlineValue ? [token.index] : [token.index, token.index + 1]
  })
  return args.filter((_, index) => !leftOut.includes(index))
}
