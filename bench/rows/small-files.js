import { launch } from '../../__test__/support/browser.js'
import { randomFile, scratchDir } from '../../__test__/support/files.js'
import { check, checkLoop, inTurns, load, show } from '../measure.js'
import { pickInDsh, pickInPeer } from '../pages.js'
import { startOurs, startPeer, stopAll } from '../servers.js'

export const title = '2,000 files of 8 KiB from Chromium'

export async function run() {
  const dir = scratchDir()
  const files = Array.from({ length: 2000 }, (_, n) => randomFile(`file-${n}.bin`, 8192, dir))
  const [ours, baseline, discard] = [await startOurs(), await startPeer('baseline'), await startPeer('discard')]
  const browser = await launch()
  const result = await inTurns(3, {
    ours: () => pickInDsh(browser, ours, files, { cards: files.length }),
    folder: () => pickInDsh(browser, ours, dir, { folder: true }),
    baseline: () => pickInPeer(browser, baseline, files),
    limit: () => pickInPeer(browser, discard, files, { perRequest: 250 }),
  })
  await browser.close()
  await stopAll(ours, baseline, discard)

  const time = ({ seconds }) => `${seconds.toFixed(2)} s`
  show('ours, a card each', time(result.ours), load(result.ours))
  show('ours, as one folder', time(result.folder), load(result.folder))
  show('baseline', time(result.baseline), load(result.baseline))
  show('limit: batches of 250, discarded', time(result.limit))
  check('speed against the baseline', result.baseline.seconds / result.ours.seconds, ['>=', 8])
  checkLoop(result.ours)
}
