import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'

const NAMES = ['chromium', 'chromium-browser', 'google-chrome']
const onPath = (process.env.PATH ?? '').split(delimiter).flatMap((folder) => NAMES.map((name) => join(folder, name)))

export const CHROMIUM = process.env.CHROMIUM_PATH || onPath.find((path) => existsSync(path))

export async function launchChromium() {
  if (!CHROMIUM) throw new Error('The browser tests need Chromium: put it on PATH, or set CHROMIUM_PATH.')
  const { chromium } = await import('playwright-core')
  const args = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update']
  return chromium.launch({ executablePath: CHROMIUM, args })
}
