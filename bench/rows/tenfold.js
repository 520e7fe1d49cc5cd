/** Counts of files at ten times their usual size. Each size gets a dsh of its own, so that its memory shows. */

import assert from 'node:assert/strict'
import { join } from 'node:path'
import { fill } from '../../__test__/support/big-store.js'
import { launch } from '../../__test__/support/browser.js'
import { contents, eventually } from '../../__test__/support/files.js'
import { measure } from '../measure.js'
import { openInDsh, pickInDsh } from '../pages.js'
import { checkGrowth, line } from '../report.js'
import { series } from '../series.js'
import { settle, startOurs } from '../servers.js'
import { storeUnderOneName } from './one-name.js'
import { many } from './small-files.js'

async function fromChromium(count) {
  const [ours, browser] = [await startOurs(), await launch()]
  const [settled, files] = [settle(), many(count, 8192)]
  const ui = await openInDsh(browser, ours)
  await settled
  const picked = await pickInDsh(ui, ours, files)
  await Promise.all([browser.close(), ours.stop()])
  return { picked }
}

/** `removal(ours)` gives the work that empties the store. */
const underOneName = (removal) => async (count) => {
  const ours = await startOurs()
  await settle()
  const stored = await storeUnderOneName(ours, count)
  const removed = await measure(ours, await removal(ours))
  assert.deepEqual(contents(ours.host.uploads), [])
  await ours.stop()
  return { stored, removed }
}

async function deleting({ host, session }) {
  const ids = JSON.stringify((await host.cards(session)).map(({ fileId }) => fileId))
  return () => host.call('POST', '/files/delete', { cards: 'close' }, ids)
}

/** Cards in a session without a message hold no file. Saving the settings sweeps, and answers within five seconds. */
const sweeping =
  ({ host }) =>
  async () => {
    await host.call('POST', '/config', {}, JSON.stringify({ ttl: '0.001s' }))
    await eventually(async () => (await host.call('GET', '/files', { limit: 1 })).count === 0, 600_000)
    await eventually(() => contents(host.uploads).length === 0)
  }

async function inBigStore(count) {
  const ours = await startOurs({ prepare: (home) => fill(join(home, 'uploads'), count, { hollow: true }) })
  await settle()
  const uploaded = await series(ours, 100)()
  const searched = await measure(ours, async () => {
    assert.equal((await ours.host.call('GET', '/files', { search: `old-${count - 1}.` })).files.length, 1)
  })
  await ours.stop()
  return { uploaded, searched }
}

/** The work, its usual count, and the rounds at that count: work of one second varies by a quarter. */
const WORK = [
  [fromChromium, 2000, 1, { picked: '# files of 8 KiB from Chromium' }],
  [underOneName(deleting), 10_000, 3, { stored: '# files of one name', removed: 'Deleting # files' }],
  [underOneName(sweeping), 10_000, 3, { removed: 'Sweeping # files' }],
  [inBigStore, 100_000, 1, { uploaded: '8 KiB with # files stored', searched: 'A search of # names' }],
]

export async function run() {
  for (const [work, count, rounds, labels] of WORK) {
    const usual = []
    while (usual.length < rounds) usual.push(await work(count))
    const tenfold = await work(count * 10)
    for (const [key, label] of Object.entries(labels)) {
      line(label.replace('#', (count * 10).toLocaleString('en')), { ours: tenfold[key] })
      const byTime = usual.map((result) => result[key]).toSorted((a, b) => a.seconds - b.seconds)
      checkGrowth(byTime[rounds >> 1], tenfold[key])
    }
  }
}
