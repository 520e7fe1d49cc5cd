/** Picks files in Chromium and times them inside the page, from the input's change event to the last answer. */

import { openComposer } from '../__test__/support/browser.js'
import { checkAndEmpty } from './clients.js'
import { measure } from './measure.js'

const NO_TIMEOUT = { timeout: 0 }

/** As a user does it: a click opens the dialog, and the pick follows a moment later. */
async function choose(page, server, click, paths) {
  const [chooser] = await Promise.all([page.waitForEvent('filechooser'), click()])
  await page.waitForTimeout(300)
  return measure(server, async () => {
    await chooser.setFiles(paths, NO_TIMEOUT)
    return page.evaluate(() => window.elapsed)
  })
}

export async function openInDsh(browser, ours, url) {
  const ui = await openComposer(browser, ours.host, { url })
  // dsh's own start-up is not part of an upload.
  await ui.page.waitForTimeout(1000)
  return ui
}

/** Makes `window.elapsed` give the seconds from the next pick until that many cards are saved. */
export const timeUntilSaved = (page, cards) =>
  page.evaluate((count) => {
    window.elapsed = new Promise((resolve) => {
      let began
      addEventListener('change', () => (began = performance.now()), { capture: true, once: true })
      const isDone = () =>
        document.querySelector('[data-dfu-summary]')?.textContent.startsWith(`${count} attached`) ??
        document.querySelectorAll('[data-dfu-card][data-state=saved]').length === count
      const observer = new MutationObserver(() => {
        if (!isDone()) return
        resolve((performance.now() - began) / 1000)
        observer.disconnect()
      })
      observer.observe(document.body, { subtree: true, childList: true, attributes: true, characterData: true })
    })
  }, cards)

/** With `folder`, that is picked, and `files` are what it holds. */
export async function pickInDsh(ui, ours, files, folder) {
  await timeUntilSaved(ui.page, folder ? 1 : files.length)
  const pickFolder = () =>
    ui.page
      .locator('.dfu-more')
      .click()
      .then(() => ui.page.getByText('Folder…').click())
  const result = await choose(
    ui.page,
    ours,
    folder ? pickFolder : () => ui.button('Attach files').click(),
    folder ?? files,
  )
  await checkAndEmpty(ours, files, ui.session)
  await ui.page.evaluate(() => window.dispatchEvent(new Event('focus')))
  await ui.until(undefined, 0)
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
      xhr.open('POST', `/upload?name=${encodeURIComponent(files[0].name)}`)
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
  const result = await choose(page, peer, () => page.locator('input').click(), paths)
  await page.close()
  await checkAndEmpty(peer, paths)
  return result
}
