/** Picks files in Chromium and times them inside the page, from the input's change event to the last answer. */

import { openComposer } from '../__test__/support/browser.js'
import { measure } from './measure.js'

const NO_TIMEOUT = { timeout: 0 }

/** Until `cards` cards are saved. `afterwards(session)` runs once the page is closed. */
export async function pickInDsh(browser, ours, paths, { cards = 1, url, folder, afterwards = ours.empty } = {}) {
  const ui = await openComposer(browser, ours.host, { url })
  await ui.page.evaluate((count) => {
    window.elapsed = new Promise((resolve) => {
      let began
      addEventListener('change', () => (began = performance.now()), true)
      const isDone = () =>
        document.querySelector('[data-dfu-summary]')?.textContent.startsWith(`${count} attached`) ??
        document.querySelectorAll('[data-dfu-card][data-state=saved]').length === count
      const observer = new MutationObserver(() => isDone() && resolve((performance.now() - began) / 1000))
      observer.observe(document.body, { subtree: true, childList: true, attributes: true, characterData: true })
    })
  }, cards)
  // dsh's own start-up is not part of an upload.
  await ui.page.waitForTimeout(1000)
  const result = await measure(ours, async () => {
    await ui.page.locator(folder ? 'input[data-dfu-folder]' : 'input[data-dfu-files]').setInputFiles(paths, NO_TIMEOUT)
    return ui.page.evaluate(() => window.elapsed)
  })
  await ui.close()
  await afterwards(ui.session)
  return result
}

/** A request for each file, or for each `perRequest` of them as multipart. */
export async function pickInPeer(browser, peer, paths, { perRequest = 1, url = peer.url } = {}) {
  const page = await browser.newPage()
  await page.goto(url)
  await page.evaluate((size) => {
    const send = async (files) => {
      const form = new FormData()
      if (size > 1) for (const file of files) form.append('file', file)
      // XHR, because Chromium spends less on a File there than in fetch.
      const xhr = new XMLHttpRequest()
      xhr.open('POST', `/upload?name=${files[0].name}`)
      xhr.send(size > 1 ? form : files[0])
      await new Promise((resolve) => xhr.addEventListener('loadend', resolve))
      if (!JSON.parse(xhr.responseText).ok) throw new Error('refused')
    }
    window.elapsed = new Promise((resolve) => addEventListener('change', resolve)).then(async ({ target }) => {
      const [began, queue] = [performance.now(), [...target.files]]
      const lane = async () => {
        while (queue.length > 0) await send(queue.splice(0, size))
      }
      await Promise.all(Array.from({ length: 6 }, lane))
      return (performance.now() - began) / 1000
    })
  }, perRequest)
  await page.waitForTimeout(1000)
  const result = await measure(peer, async () => {
    await page.locator('input').setInputFiles(paths, NO_TIMEOUT)
    return page.evaluate(() => window.elapsed)
  })
  await page.close()
  await peer.empty()
  return result
}
