import MarkdownIt, { type Token } from 'markdown-it'
import { resourceOf } from './oauth/resource.js'
import { Html, html } from './pages/html.js'
import type { Page } from './pages/layout.js'
import { copyable } from './pages/parts.js'
import type { Site } from './site.js'

type Contents = NonNullable<Page['contents']>

const markdown = new MarkdownIt({ html: false })
markdown.renderer.rules.table_open = () => '<div class="table" tabindex="0"><table>'
markdown.renderer.rules.table_close = () => '</table></div>'

const textAfter = (tokens: Token[], index: number): string =>
  (tokens[index + 1]?.children ?? []).map((child) => child.content).join('')

/** A phone shows no row of headings, so each cell carries its own. */
function labelCells(tokens: Token[]): void {
  let headings: string[] = []
  let column = 0
  for (const [index, token] of tokens.entries()) {
    if (token.type === 'table_open') headings = []
    if (token.type === 'tr_open') column = 0
    if (token.type === 'th_open') headings.push(textAfter(tokens, index))
    if (token.type === 'td_open') token.attrSet('data-heading', headings[column++] ?? '')
  }
}

/** Tools' names may differ only in case, so theirs is kept. */
function anchorOf(part: string, heading: string, tools: string[]): string {
  return `${part}-${tools.includes(heading) ? heading : heading.toLowerCase().replace(/[^\w.-]+/g, '-')}`
}

/** Wherever a tool is named, its own heading too, the name leads to it. */
markdown.renderer.rules.code_inline = (tokens, index, _options, env) => {
  const name = tokens[index]?.content ?? ''
  const { tools } = env as { tools: string[] }
  const code = html`<code>${name}</code>`
  return (tools.includes(name) ? html`<a href="#${anchorOf('tools', name, tools)}">${code}</a>` : code).markup
}

/** Points a page's links to its own headings at their anchors here, and returns those. */
function redirectLinks(tokens: Token[], part: string): Set<string> {
  const anchors = new Set<string>()
  for (const link of tokens.flatMap((token) => token.children ?? [])) {
    const target = String(link.attrGet('href'))
    if (!target.startsWith('#')) continue
    const anchor = `${part}-${target.slice(1)}`
    link.attrSet('href', `#${anchor}`)
    anchors.add(anchor)
  }
  return anchors
}

/** A generated page as one part of ours: its title is replaced, and its headings move down a level. */
function renderPart(source: string, id: string, label: string, tools: string[]): { body: Html; contents: Contents } {
  const tokens = markdown.parse(source.replace(/^# .*/, ''), {})
  labelCells(tokens)
  const linked = redirectLinks(tokens, id)
  const contents: Contents = [{ id, label }]
  for (const [index, token] of tokens.entries()) {
    if (!token.type.startsWith('heading_')) continue
    if (token.type === 'heading_open') {
      const text = textAfter(tokens, index)
      const anchor = anchorOf(id, text, tools)
      if (token.tag === 'h2' || linked.has(anchor)) token.attrSet('id', anchor)
      if (token.tag === 'h2') contents.push({ id: anchor, label: text, isNested: true })
    }
    token.tag = `h${Number(token.tag.slice(1)) + 1}`
  }
  const rendered = new Html(markdown.renderer.render(tokens, markdown.options, { tools }))
  return { body: html`<h2 id="${id}">${label}</h2>${rendered}`, contents }
}

export function docsPage(site: Pick<Site, 'definition' | 'publicUrl' | 'paths'>): Page {
  const { paths } = site
  const { name, version, documents, http } = site.definition
  const tools = site.definition.listing.map((tool) => tool.name)
  const parts = [
    renderPart(documents.limitsPage, 'limits', 'Limits and errors', tools),
    renderPart(documents.toolsPage, 'tools', 'Tools', tools),
  ]
  return {
    title: 'Docs',
    section: 'docs',
    contents: parts.flatMap((part) => part.contents),
    opening: html`<div class="prose">
      <h1>${name} <small>${version}</small></h1>
      <p>
        Give your MCP client this address, and ${http.oauth && 'sign in when it asks, or add'} a key from
        <a href="${paths.keys}">Settings</a>.
      </p>
      ${copyable('endpoint', 'MCP endpoint', resourceOf(site))}
      <p>
        Programs can read all of this as <a href="${paths.contract}">the contract</a>, or as an
        <a href="${paths.openapi}">OpenAPI document</a>.
      </p>
    </div>`,
    main: html`<article class="prose">
      ${parts.map((part) => part.body)}
      <a class="button to-contents" href="#contents">Contents</a>
    </article>`,
  }
}
