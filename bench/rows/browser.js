import { rmSync } from 'node:fs'
import { launch } from '../../__test__/support/browser.js'
import { randomFile } from '../../__test__/support/files.js'
import { GiB, check, checkLoop, inTurns, load, show, speed } from '../measure.js'
import { pickInDsh, pickInPeer } from '../pages.js'
import { startOurs, startPeer, stopAll } from '../servers.js'

export const title = '1 GiB from Chromium, pick to saved'

export async function run() {
  const file = randomFile('large.bin', GiB)
  const [ours, baseline, discard] = [await startOurs(), await startPeer('baseline'), await startPeer('discard')]
  const browser = await launch()
  const result = await inTurns(5, {
    ours: () => pickInDsh(browser, ours, file),
    baseline: () => pickInPeer(browser, baseline, file),
    limit: () => pickInPeer(browser, discard, file),
  })
  await browser.close()
  await stopAll(ours, baseline, discard)
  rmSync(file)

  show('ours', speed(GiB, result.ours), load(result.ours))
  show('baseline', speed(GiB, result.baseline), load(result.baseline))
  show('limit: one request, discarded', speed(GiB, result.limit))
  check('speed against the limit', result.limit.seconds / result.ours.seconds, ['>=', 0.9])
  checkLoop(result.ours)
}
