import type { Refusal } from '../../runtime/refusal.js'
import type { Paths } from '../paths.js'
import { counted } from './format.js'
import { html } from './html.js'
import type { Page } from './layout.js'
import { type Way, waysOn } from './parts.js'

/** The same address, with a GET. Every address that takes a form then leads to that form's page. */
const TRY_AGAIN: Way = { label: 'Try again', href: '' }
const PASSING_STATUSES = [408, 413, 429, 500, 503]

/** Ends a visit with a page that says what went wrong and what to do. */
export class Problem extends Error {
  constructor(
    readonly status: number,
    readonly title: string,
    advice: string,
    readonly retryAfter?: number,
  ) {
    super(advice)
  }

  get headers(): Record<string, string> {
    return this.retryAfter === undefined ? {} : { 'retry-after': String(this.retryAfter) }
  }
}

export function tooOften(seconds: number): Problem {
  return new Problem(429, 'Too many attempts', `Wait ${counted(seconds, 'second')}, then try again.`, seconds)
}

/** From what `refusalForFailure` made of an outage or a bug. */
export function unexpected({ code, retryAfter, details }: Refusal): Problem {
  if (code === 'unavailable') return new Problem(503, 'Briefly unavailable', 'Try again in a moment.', retryAfter)
  const advice = `Try again. If it keeps happening, report the reference ${details.values?.requestId}.`
  return new Problem(500, 'Something went wrong', advice)
}

export function problemPage(paths: Paths, { status, title, message, headers }: Problem): Page {
  const settings = { label: 'Open Settings', href: paths.keys }
  const docs = { label: 'Read the docs', href: paths.docs }
  const ways = PASSING_STATUSES.includes(status) ? [TRY_AGAIN, settings] : [settings, docs]
  return {
    status,
    title,
    headers,
    main: html`<div class="card"><h1>${title}</h1><p>${message}</p>${waysOn(ways)}</div>`,
  }
}
