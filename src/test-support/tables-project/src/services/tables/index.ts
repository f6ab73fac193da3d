import { defineService } from '../../../generated/tables/service.js'

async function run({ statements = [], together }, { sql }) {
  const send = ([text, ...values]) => {
    const pieces = text.split(/(?<!\$)\$(?!\$)/)
    return sql(Object.assign(pieces, { raw: pieces }), ...values)
  }
  const results = together ? await Promise.all(statements.map(send)) : []
  if (!together) for (const statement of statements) results.push(await send(statement))
  return { json: JSON.stringify(results.at(-1) ?? []) }
}

export default defineService({ tools: { read: run, write: run, buy: { cost: () => 1, commit: run } } })
