import { SourceMap, type SourceMapping } from 'node:module'
import { resolve } from 'node:path'
import type { SourceLines } from '../built/built.js'
import { labelOf } from './places.js'

/** Boils a source map down to lines. `linesAbove` is how many will stand before `code` in the file. */
export function sourceLinesOf(code: string, sourceMap: string, linesAbove: number): SourceLines {
  const map = new SourceMap(JSON.parse(sourceMap))
  const numbers = new Map<string, number>()
  const runs: SourceLines['runs'] = []
  for (const [index, text] of code.split('\n').entries()) {
    const first = map.findEntry(index, text.search(/\S|$/)) as Partial<SourceMapping>
    const entry = first.generatedLine === index ? first : (map.findEntry(index, text.length) as Partial<SourceMapping>)
    const { generatedLine, originalSource, originalLine = 0 } = entry
    if (generatedLine !== index || originalSource === undefined) continue
    const file = numbers.get(originalSource) ?? numbers.size
    numbers.set(originalSource, file)
    const line = linesAbove + index + 1
    const [lastLine = 0, lastFile, lastInFile = 0] = runs.at(-1) ?? []
    if (file !== lastFile || line - lastLine !== originalLine + 1 - lastInFile)
      runs.push([line, file, originalLine + 1])
  }
  return { files: [...numbers.keys()].map((source) => labelOf(resolve(source))), runs }
}
