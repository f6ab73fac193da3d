import MarkdownIt, { type Token } from 'markdown-it'
import { splitToolsPage } from './long-docs.js'
import { resourceOf } from './oauth/resource.js'
import { Html, html } from './pages/html.js'
import type { Page } from './pages/layout.js'
import { copyable } from './pages/parts.js'
import type { Site } from './site.js'

type DocsSite = Pick<Site, 'definition' | 'publicUrl' | 'paths'>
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
function anchorOf(part: string, heading: string, tools: Set<string>): string {
  return `${part}-${tools.has(heading) ? heading : heading.toLowerCase().replace(/[^\w.-]+/g, '-')}`
}

/** Wherever a tool is named, its own heading too, the name leads to it. */
markdown.renderer.rules.code_inline = (tokens, index, _options, env) => {
  const name = tokens[index]?.content ?? ''
  const { tools } = env as { tools: Set<string> }
  const code = html`<code>${name}</code>`
  return (tools.has(name) ? html`<a href="#${anchorOf('tools', name, tools)}">${code}</a>` : code).markup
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
function renderPart(source: string, id: string, label: string, tools: Set<string>): { body: Html; contents: Contents } {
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

/** Gives the docs, or the page of a tool that has its own. Each is rendered once. */
export function docsPages(site: DocsSite): (tool: string | null) => Page {
  const { overview, details } = splitToolsPage(site.definition.documents.toolsPage, site.paths.docs)
  const whole = docsPage(site, overview)
  const rendered = new Map<string, Page>()
  return (tool) => {
    const source = details.get(tool ?? '')
    if (tool === null || source === undefined) return whole
    if (!rendered.has(tool)) rendered.set(tool, toolPage(site, tool, source))
    return rendered.get(tool) as Page
  }
}

function toolPage({ paths }: DocsSite, name: string, source: string): Page {
  const { body, contents } = renderPart(source, 'tool', name, new Set())
  const back = `${paths.docs}#${anchorOf('tools', name, new Set([name]))}`
  return {
    title: name,
    contents,
    section: 'docs',
    main: html`<article class="prose">${body}<p><a href="${back}">Its description, and the other tools</a></p></article>`,
  }
}

function docsPage(site: DocsSite, toolsPage: string): Page {
  const { paths } = site
  const { name, version, documents, http } = site.definition
  const tools = new Set(site.definition.listing.map((tool) => tool.name))
  const parts = [
    renderPart(documents.limitsPage, 'limits', 'Limits and errors', tools),
    renderPart(toolsPage, 'tools', 'Tools', tools),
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
