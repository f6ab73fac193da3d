/** In characters of Markdown. A longer page takes seconds to render, and a browser longer still to show. */
const LONGEST_WHOLE = 500_000
const TOOL_HEADING = /^## `([^`\n]+)`\n/
const DETAILS = '\n### Arguments\n'

export interface ToolsPages {
  overview: string
  /** By name, the tools whose arguments and result have a page of their own. */
  details: Map<string, string>
}

/** A long tools page keeps each tool's heading and description, and links to the rest. */
export function splitToolsPage(page: string, docsPath: string): ToolsPages {
  const details = new Map<string, string>()
  if (page.length <= LONGEST_WHOLE) return { overview: page, details }
  const sections = page.split(/\n(?=## )/).map((section) => {
    const name = TOOL_HEADING.exec(section)?.[1]
    const start = section.indexOf(DETAILS)
    if (name === undefined || start < 0) return section
    details.set(name, section.slice(start))
    return `${section.slice(0, start)}\n[Arguments and result](<${docsPath}?tool=${encodeURIComponent(name)}>)\n`
  })
  return { overview: sections.join('\n'), details }
}
