import type { SourceLines } from './built.js'

function plainStack(error: Error, frames: NodeJS.CallSite[]): string {
  return [Error.prototype.toString.call(error), ...frames].join('\n    at ')
}

function sourceOf(line: number, { files, runs }: SourceLines): string | undefined {
  const run = runs.findLast(([first]) => first <= line)
  return run && `${files[run[1]]}:${run[2] + line - run[0]}`
}

/**
 * Makes stack traces name the source's files and lines. Node's own source maps need a flag, and are parsed whole
 * before the program starts.
 */
export function showSourceLines(json: string): void {
  const ownUrl = import.meta.url.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
  const position = new RegExp(`${ownUrl}:(\\d+):\\d+`, 'g')
  const format = Error.prepareStackTrace ?? plainStack
  let lines: SourceLines | undefined
  Error.prepareStackTrace = (error, frames) => {
    const stack: unknown = format(error, frames)
    if (typeof stack !== 'string') return stack
    return stack.replace(position, (whole, line: string) => {
      lines ??= JSON.parse(json) as SourceLines
      return sourceOf(Number(line), lines) ?? whole
    })
  }
}
