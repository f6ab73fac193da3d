/** The row of a statement that gives exactly one unless the database refuses it. */
export function onlyRow<Row>([row]: Row[]): Row {
  if (row === undefined) throw new Error('The statement gave no row.')
  return row
}
