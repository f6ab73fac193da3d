/** What a tool's name suggests that it does. */
export type Deed = 'make' | 'read' | 'list' | 'change' | 'remove'

const VERBS: Record<Deed, string[]> = {
  make: ['create', 'add', 'new', 'make', 'save', 'insert'],
  read: ['get', 'read', 'show', 'view', 'describe', 'retrieve', 'count', 'whoami'],
  list: ['list', 'search', 'find'],
  change: ['update', 'edit', 'rename', 'set', 'mark', 'complete', 'archive', 'pin', 'move'],
  remove: ['delete', 'remove', 'drop', 'discard', 'destroy'],
}
/** `get_or_create_user` and `get_next_job` do more than read. */
const SECOND_THOUGHTS = /^(and|or|next|pop|claim|reset|lock|token|all)$/

/** `getNoteById`, `get-note-by-id` and `get_note_by_id` have the same. */
export function wordsIn(name: string): string[] {
  return name
    .replace(/([a-z\d])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter(Boolean)
}

export function snakeCased(name: string | number): string {
  return wordsIn(String(name)).join('_')
}

export function singular(noun: string): string {
  return noun.replace(/(?<=[^aeiou])ies$/, 'y').replace(/(?<=x|ch|sh|ss)es$|(?<![su])s$/, '')
}

/** The verb may stand first, last or after a prefix: `create_note`, `notes.create`, `acme_create_note`. */
export function meaningOf(name: string): { deed: Deed; noun: string } | undefined {
  const words = wordsIn(name)
    .join(' ')
    .replace(/ by id$/, '')
    .split(' ')
  const deedOf = (word: string): Deed | undefined =>
    (Object.keys(VERBS) as Deed[]).find((deed) => VERBS[deed].includes(word))
  const at = words.findIndex(deedOf)
  const deed = deedOf(words[at] ?? '')
  const isUnclear = words.some((word) => SECOND_THOUGHTS.test(word) && !(word === 'all' && deed === 'list'))
  if (!deed || isUnclear) return undefined
  const isLast = at === words.length - 1
  // In `send_view_invite` or `wipe_list`, the known word is not the verb.
  if ((deed === 'read' || deed === 'list') && at > 0 && !(isLast && words[at - 1]?.endsWith('s'))) return undefined
  const object = isLast ? words.slice(0, at) : words.slice(at + 1)
  return { deed, noun: singular(object.filter((word) => !/^(a|all|my)$/.test(word)).join('_')) }
}
