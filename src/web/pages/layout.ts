import { hash } from 'node:crypto'
import { readAsset } from '../../store/assets.js'
import type { Site } from '../site.js'
import { type Content, Html, html } from './html.js'

export interface Page {
  title: string
  main: Content
  status?: number
  headers?: Record<string, string>
  /** Which of the header's links this page is. Left out, the page is one narrow card. */
  section?: 'docs' | 'keys'
  /** Links to the page's own parts. */
  contents?: { id: string; label: string; isNested?: boolean }[]
  /** The start of a long page. On a phone, all of the contents follow it. */
  opening?: Content
  /** What a reload should GET, in place of this very request. Empty, it is the page's own address. */
  address?: string
  /** The end of the header. */
  signedIn?: Content
  /** Browsers hold every redirect after a form to `form-action`, and an app's callback may lead anywhere. */
  formLeavesSite?: boolean
}

const asset = (name: string): Html => new Html(readAsset(`web/pages/${name}`).replaceAll('\r', ''))
const STYLE = new Html(
  ['base', 'frame', 'forms', 'content', 'settings', 'docs']
    .map((name) => asset(`styles/${name}.css`).markup)
    .join('\n'),
)
const SCRIPT = asset('conveniences.js')
const ICON = `data:image/svg+xml,${encodeURIComponent(asset('icon.svg').markup)}`

// By hash, not 'self': this origin also serves the files that users upload.
const allowed = ({ markup }: Html): string => `'sha256-${hash('sha256', markup, 'base64')}'`
const POLICY = [
  "default-src 'none'",
  `style-src ${allowed(STYLE)}`,
  `script-src ${allowed(SCRIPT)}`,
  'img-src data:',
  "base-uri 'none'",
  "frame-ancestors 'none'",
].join('; ')

/**
 * With `no-referrer`, a browser would send our own forms with `Origin: null`. A host app or a proxy may put that in the
 * header, so each page says this too, which counts for more.
 */
const REFERRER_POLICY = 'same-origin'
export const PRIVATE_HEADERS = { 'cache-control': 'no-store', 'referrer-policy': REFERRER_POLICY }

type Frame = Pick<Site, 'definition' | 'paths'>

function header({ definition: { name }, paths }: Frame, { section, signedIn }: Page): Html {
  const link = (to: 'docs' | 'keys', label: string): Html =>
    html`<a href="${paths[to]}" ${section === to && html`aria-current="page"`}>${label}</a>`
  return html`<header class="top">
    <div class="top-row">
      <span class="brand"><img src="${ICON}" alt="" width="22" height="22">${name}</span>
      <nav aria-label="Site">${link('keys', 'Settings')}${link('docs', 'Docs')}</nav>
      ${signedIn}
    </div>
  </header>`
}

function contentsList({ contents }: Page): Content {
  const links = contents?.map(
    ({ id, label, isNested }) => html`<a href="#${id}" ${isNested === true && html`class="nested"`}>${label}</a>`,
  )
  return links && html`<nav class="contents" id="contents" aria-label="On this page">${links}</nav>`
}

function columns(page: Page): Html {
  const { opening, main } = page
  if (opening) return html`<main id="main" class="long">${opening}${contentsList(page)}${main}</main>`
  return html`${contentsList(page)}<main id="main">${main}</main>`
}

export function renderPage(
  frame: Frame,
  page: Page,
): { status: number; headers: Record<string, string>; body: string } {
  const document = html`<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <meta name="referrer" content="${REFERRER_POLICY}">
  <title>${page.title} · ${frame.definition.name}</title>
  <link rel="icon" href="${ICON}">
  <style>${STYLE}</style>
</head>
<body ${page.address !== undefined && html`data-address="${page.address}"`}>
  <a class="skip" href="#main">Skip to content</a>
  ${header(frame, page)}
  <div class="${page.section ? 'wide' : 'narrow'}">
    ${columns(page)}
  </div>
  <script type="module">${SCRIPT}</script>
</body>
</html>`
  return {
    status: page.status ?? 200,
    headers: {
      ...PRIVATE_HEADERS,
      'content-type': 'text/html; charset=utf-8',
      'content-security-policy': page.formLeavesSite ? POLICY : `${POLICY}; form-action 'self'`,
      'x-content-type-options': 'nosniff',
      'x-frame-options': 'DENY',
      ...page.headers,
    },
    body: document.markup,
  }
}
