import { readFileSync } from 'node:fs'

/** Reads a JSON file that ships in the package. Both `src` and `dist` sit one level below its root. */
export function readPackaged<T>(path: string): T {
  return JSON.parse(readFileSync(new URL(`../${path}`, import.meta.url), 'utf8'))
}

const { name, version } = readPackaged<{ name: string; version: string }>('package.json')

export const kitInfo = { name, version }
