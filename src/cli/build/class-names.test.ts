import { transformSync } from 'esbuild'
import { expect, test } from 'vitest'
import { keepOnlyClassNames } from './class-names.js'

test('classes and constructors keep their names, and no closure is named as it is made', () => {
  const source = `
    class Shelf {}
    function Crate() {}
    function stock() {
      const count = () => {
        function add() {}
        return add
      }
      return count
    }
    report(Shelf.name, Crate.name, typeof stock()())`
  const { code } = transformSync(source, { keepNames: true, format: 'iife' })
  // As the bundler does when two modules have chosen one name.
  const renamed = code.replace(/(?<!")\b(Shelf|Crate)\b/g, '$12')
  const result = keepOnlyClassNames(renamed)

  expect(result.match(/"(Shelf|Crate|stock|count|add)"/g).sort()).toEqual(['"Crate"', '"Shelf"'])
  expect(result.split('\n')).toHaveLength(code.split('\n').length)
  let reported = null
  new Function('report', result)((...names) => {
    reported = names
  })
  expect(reported).toEqual(['Shelf', 'Crate', 'function'])
})
