import { existsSync, lstatSync, mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { SetupError } from '../config/document.js'
import { htmlReport } from './html.js'
import { junitReport } from './junit.js'
import type { Report } from './report.js'

const FORMATS = {
  json: (report: Report): string => `${JSON.stringify(report, null, 2)}\n`,
  junit: junitReport,
  html: htmlReport,
}

export type ReportFiles = Partial<Record<keyof typeof FORMATS, string>>

function namedIn(files: ReportFiles): [string, (report: Report) => string][] {
  return Object.entries(FORMATS).flatMap(([format, render]) => {
    const path = files[format as keyof ReportFiles]
    return path ? [[path, render]] : []
  })
}

function isSameFile(first: string, second: string): boolean {
  const [a, b] = [first, second].map((path) => (existsSync(path) ? statSync(path, { bigint: true }) : undefined))
  return resolve(first) === resolve(second) || Boolean(a?.isFile() && a.dev === b?.dev && a.ino === b.ino)
}

/** Done first, so that however the run ends, nobody takes an earlier run's report for its own. */
export function removeReports(files: ReportFiles, inputs: string[]): void {
  const objections = namedIn(files).flatMap(([path]) => {
    if (statSync(path, { throwIfNoEntry: false })?.isDirectory())
      return `${path} is a folder. Name a file for the report.`
    if (inputs.some((input) => isSameFile(input, path)))
      return `The run reads ${path}. Name another file for the report.`
    // A link or a device, such as /dev/stdout, is only written through.
    if (lstatSync(path, { throwIfNoEntry: false })?.isFile()) rmSync(path)
    return []
  })
  if (objections.length > 0) throw new SetupError(objections.join('\n'))
}

export function writeReports(files: ReportFiles, report: Report): void {
  for (const [path, render] of namedIn(files)) {
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, render(report))
  }
}
