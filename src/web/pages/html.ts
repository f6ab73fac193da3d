/** Text that is already HTML. */
export class Html {
  constructor(readonly markup: string) {}
}

/** `false`, `null` and `undefined` show nothing, so that `condition && html`...`` reads naturally. */
export type Content = Html | string | number | false | null | undefined | readonly Content[]

function markupOf(content: Content): string {
  if (content instanceof Html) return content.markup
  if (Array.isArray(content)) return content.map(markupOf).join('')
  if (content === false || content === null || content === undefined) return ''
  return String(content).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`)
}

/** Escapes every value that is not itself `Html`. Attributes must be quoted. */
export function html(parts: TemplateStringsArray, ...values: Content[]): Html {
  return new Html(parts.map((part, index) => part + markupOf(values[index])).join(''))
}
