import { appendFileSync, realpathSync } from 'node:fs'
import { isAbsolute, relative, sep } from 'node:path'
import type { Terms } from '../config/terms.js'
import type { Io } from '../io.js'
import { detailsOf, headlineOf, type Report, type Result, skipGroupsOf } from './report.js'
import { stepSummary } from './step-summary.js'

interface Annotation {
  title: string
  message: string
  at?: string[]
}

/** The runner keeps this many of each level for a step, and cuts a longer message. */
const MOST_OF_A_LEVEL = 10
const LONGEST_MESSAGE = 4000
/** It takes `::` at the start of a line, and `##[` anywhere, for a command. Its comparison skips invisible characters. */
const COMMAND_OPENING = /^([\s\p{DI}\p{Cc}]{0,1000}:\p{DI}*):|(#\p{DI}*#\p{DI}*)\[/gmu

export const isGithub = (env: Io['env']): boolean => env.GITHUB_ACTIONS === 'true'

/** Spells the last character of a command's opening as an escape, so that the runner prints the line and no more. */
export function withoutCommands(text: string): string {
  return text.replace(COMMAND_OPENING, (_, colon?: string, hashes?: string) =>
    colon === undefined ? `${hashes}\\u005b` : `${colon}\\u003a`,
  )
}

/** Annotates the contract, and adds to the step's summary. */
export function reportToGithub(report: Report, terms: Terms | undefined, { env, command, err }: Io): void {
  const file = terms?.file && inWorkspace(terms.file, env.GITHUB_WORKSPACE || '.')
  for (const [level, all] of Object.entries(annotationsOf(report))) {
    const rest = {
      title: 'More results',
      message: `${all.length - MOST_OF_A_LEVEL + 1} more are in the step's summary and log.`,
    }
    const kept: Annotation[] = all.length > MOST_OF_A_LEVEL ? [...all.slice(0, MOST_OF_A_LEVEL - 1), rest] : all
    for (const { title, message, at } of kept) {
      const place = file && at ? { file, line: String(terms.source.lineOf(at)) } : {}
      const properties = Object.entries({ ...place, title }).map(
        ([name, value]) => `${name}=${escaped(value, /[%\r\n:,]/g)}`,
      )
      command?.(`::${level} ${properties.join(',')}::${escaped(message.slice(0, LONGEST_MESSAGE), /[%\r\n]/g)}`)
    }
  }
  try {
    if (env.GITHUB_STEP_SUMMARY) appendFileSync(env.GITHUB_STEP_SUMMARY, stepSummary(report))
  } catch (error) {
    err(`Note: The step's summary could not be written: ${(error as Error).message}.`)
  }
}

function annotationsOf(report: Report): Record<'error' | 'warning' | 'notice', Annotation[]> {
  const { checks, mismatch, error, exitCode, verdict, partial } = report
  const ofStatus = (status: Result['status']): Annotation[] =>
    checks
      .filter((result) => result.status === status)
      .map((result) => ({
        title: result.id,
        message: detailsOf(result)
          .flatMap(([label, text]) => (label === 'Replay' ? [] : `${label}: ${text}`))
          .join('\n'),
        at: result.at ?? [],
      }))
  const incomplete = skipGroupsOf(report)
    .filter(({ incomplete }) => incomplete)
    .map(({ reason, checks }) => ({ title: 'Incomplete', message: `${reason}\n${checks.join(', ')}` }))
  const headline = { title: verdict, message: headlineOf(report).join(' ') }
  const otherVersion = mismatch && {
    title: 'The server publishes a different contract',
    message: [mismatch.summary, ...mismatch.differences].join('\n'),
    at: [],
  }
  const errors = [...ofStatus('failed'), ...incomplete]
  return {
    error: error || (exitCode !== 0 && errors.length === 0) ? [headline] : errors,
    warning: [...(otherVersion ? [otherVersion] : []), ...ofStatus('warning')],
    notice: partial && exitCode === 0 ? [headline] : [],
  }
}

function escaped(text: string, special: RegExp): string {
  return withoutCommands(text).replace(special, encodeURIComponent)
}

/** GitHub can show only a file of the repository. */
function inWorkspace(file: string, workspace: string): string | undefined {
  try {
    const path = relative(realpathSync(workspace), realpathSync(file))
    const steps = path.split(sep)
    return steps[0] === '..' || isAbsolute(path) || steps.includes('node_modules') ? undefined : steps.join('/')
  } catch {
    return undefined
  }
}
