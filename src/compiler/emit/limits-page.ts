import type { Model } from '../model.js'
import { blocks, code, plain, table } from './markdown.js'

export function emitLimitsPage({ rules, answers }: Model): string {
  const limits = rules.limits.map(({ name, max, wording }) => [
    code(name),
    `${JSON.stringify(max)} ${wording.counts} per ${wording.window}`,
  ])
  const errors = answers.map((answer) => [code(answer.code), `${answer.status ?? 200}`, plain(answer.sentence)])
  return `${blocks(`# ${plain(rules.name)}: limits and errors`, table(['Limit', 'Value'], limits), table(['Code', 'Status', 'Sentence'], errors))}\n`
}
