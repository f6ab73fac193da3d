import type { Definition } from '../../definition/definition.js'
import { type Content, type Html, html } from './html.js'

export interface Mistake {
  sentence: string
  /** The page opens at a form's first mistake. */
  isFirst: boolean
}

export const hidden = (name: string, value: Content): Html =>
  html`<input type="hidden" name="${name}" value="${value}">`

/** The attributes that tie a control to its mistake, and to its help if it has any. */
export function describedBy(id: string, mistake: Mistake | undefined, helpId?: string): Content {
  const ids = [mistake && `${id}-mistake`, helpId].filter(Boolean).join(' ')
  return [
    ids !== '' && html` aria-describedby="${ids}"`,
    mistake && html` aria-invalid="true"`,
    mistake?.isFirst === true && html` autofocus`,
  ]
}

export const mistakeAt = (id: string, mistake: Mistake | undefined): Content =>
  mistake && html`<p class="mistake" id="${id}-mistake" role="alert">${mistake.sentence}</p>`

export function scopeWords({ scopes }: Definition, scope: string, remark?: Content): Html {
  const { description, implies = [] } = scopes[scope] ?? {}
  return html`<span>${description}<small><code>${scope}</code>${implies.length > 0 && ` includes ${implies.join(', ')}`}</small>${remark}</span>`
}

export interface ScopeChoices {
  legend: string
  offered: string[]
  ticked: string[]
  mistake?: Mistake
  remarkOn?: (scope: string) => Content
}

export function scopeChoices(definition: Definition, choices: ScopeChoices): Content {
  const { legend, offered, ticked, mistake, remarkOn } = choices
  const choice = (scope: string, index: number): Html => html`<label class="choice">
    <input type="checkbox" name="scopes" value="${scope}" ${ticked.includes(scope) && html`checked`}${describedBy('scopes', mistake && { ...mistake, isFirst: mistake.isFirst && index === 0 })}>
    ${scopeWords(definition, scope, remarkOn?.(scope))}
  </label>`
  return (
    offered.length > 0 &&
    html`<fieldset><legend>${legend}</legend>${mistakeAt('scopes', mistake)}${offered.map(choice)}</fieldset>`
  )
}

/** Not `type="number"`, which sends what it cannot read as empty, and that would mean no limit. */
export function dailyLimitField(id: string, value: string | number | null, mistake?: Mistake): Html {
  return html`<div class="field">
    <label for="${id}">Daily credit limit</label>
    <input id="${id}" name="dailyCredits" inputmode="numeric" autocomplete="off" value="${value}"
      placeholder="No limit"${describedBy(id, mistake, `${id}-help`)}>
    ${mistakeAt(id, mistake)}
    <small id="${id}-help">Resets at 00:00 UTC. Leave empty for no limit.</small>
  </div>`
}
