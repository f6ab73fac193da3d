import { stringify } from 'csv-stringify/sync'
import type { UsageRow } from '../operations/usage.js'
import { escaped } from './output.js'

const COLUMNS = ['account', 'tool', 'day', 'calls', 'credits', 'accountId', 'externalId']

/** With the apostrophe itself, so that a program gets any text back by taking one off. Some locales read the wide forms. */
const FORMULA_START = /^[\t\r\n']|^\s*[=+\-@＝＋－＠]/
const MONTH = /(jan|febr?)(uary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|(sept?|oct|nov|dec)([eo]m?ber)?/gi
/** Digits and signs, with the letters of an exponent or a time at most. */
const NUMERIC = /^\P{L}*\d(\P{L}|e|t|z|[ap]m)*$/iu
const CONSTANT = /^\s*(true|false|#[A-Z/0]+[!?]?)\s*$/i
const LOSES_DIGITS = /^(0\d+|\d{16,}|\d+e\d+)$/i
const OTHER_CONTROLS = /(?![\t\r\n])\p{Cc}/gu

/** Whether a spreadsheet would make a number, a date or the like of it, as of 007, 1e5 or MARCH1. */
const looksLikeValue = (text: string): boolean => NUMERIC.test(text.replace(MONTH, ' ')) || CONSTANT.test(text)

function cell(text: string, needsMark: boolean): string {
  return `${needsMark || FORMULA_START.test(text) ? "'" : ''}${text.replace(OTHER_CONTROLS, escaped)}`
}

const nameCell = (name: string): string => cell(name, looksLikeValue(name))

export function usageCsv(rows: UsageRow[], isFirst: boolean): string {
  const records = rows.map((row) => ({
    ...row,
    account: nameCell(row.account),
    tool: nameCell(row.tool),
    // Programs join on it, so a number stays as it is unless a spreadsheet would lose some of its digits.
    externalId: row.externalId && cell(row.externalId, LOSES_DIGITS.test(row.externalId)),
  }))
  return stringify(records, {
    columns: COLUMNS,
    header: isFirst,
    // Without it, Excel does not read UTF-8.
    bom: isFirst,
    record_delimiter: 'windows',
    // Some spreadsheets split at these too.
    quoted_match: /[;\t\r\n]/,
  })
}
