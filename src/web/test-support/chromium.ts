import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'

const NAMES = ['chromium', 'chromium-browser', 'google-chrome']
const onPath = (process.env.PATH ?? '').split(delimiter).flatMap((folder) => NAMES.map((name) => join(folder, name)))

export const CHROMIUM = process.env.CHROMIUM_PATH || onPath.find((path) => existsSync(path))

/** `keepsPages` leaves the back/forward cache on, with which Playwright cannot follow a page's history. */
export async function launchChromium({ keepsPages = false } = {}) {
  if (!CHROMIUM) throw new Error('The browser tests need Chromium: put it on PATH, or set CHROMIUM_PATH.')
  const { chromium } = await import('playwright-core')
  const args = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update']
  const ignoreDefaultArgs = keepsPages ? ['--disable-back-forward-cache'] : []
  return chromium.launch({ executablePath: CHROMIUM, args, ignoreDefaultArgs })
}

/** A phone's screen, 100 ms away from every server. */
export async function onPhone(page) {
  await page.setViewportSize({ width: 360, height: 640 })
  const session = await page.context().newCDPSession(page)
  await session.send('Network.enable')
  const unthrottled = { downloadThroughput: -1, uploadThroughput: -1 }
  await session.send('Network.emulateNetworkConditions', { offline: false, latency: 100, ...unthrottled })
}

/** The second click comes while the first one's answer is on its way, and the browser drops that answer. */
export function clickTwice(button, gapMs) {
  return button.evaluate((element, gap) => {
    element.click()
    setTimeout(() => element.click(), gap)
  }, gapMs)
}

export async function isOnScreen(locator) {
  const { y, height } = await locator.boundingBox()
  return y >= 0 && y + height <= locator.page().viewportSize().height
}
