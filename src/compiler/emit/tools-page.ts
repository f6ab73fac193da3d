import type { Model } from '../model.js'
import { blocks, code, paragraphs, plain } from './markdown.js'

export function emitToolsPage({ rules, tools }: Model): string {
  const sections = tools.map((tool) => blocks(`## ${code(tool.name)}`, paragraphs(tool.description)))
  return `${blocks(`# ${plain(rules.name)}: tools`, ...sections)}\n`
}
