import { launch } from '../../__test__/support/browser.js'
import { MiB, randomFile } from '../../__test__/support/files.js'
import { startLink } from '../../__test__/support/link.js'
import { check, checkLoop, curl, inTurns, show } from '../measure.js'
import { pickInDsh, pickInPeer } from '../pages.js'
import { startOurs, startPeer, stopAll } from '../servers.js'

export const title = '256 MiB that the host already has, over 100 Mbit/s'

export async function run() {
  const file = randomFile('known.bin', 256 * MiB)
  const [ours, baseline] = [await startOurs(), await startPeer('baseline')]
  const [ourLink, theirLink] = await Promise.all(
    [ours.host, baseline].map(({ url }) => startLink(new URL(url).port, 100e6 / 8)),
  )
  await curl(ours.uploadUrl('known.bin'), file)
  const browser = await launch()
  const result = await inTurns(3, {
    ours: () => pickInDsh(browser, ours, file, { url: ourLink.url }),
    baseline: () =>
      curl(baseline.uploadUrl('known.bin'), file).then(() =>
        pickInPeer(browser, baseline, file, { url: theirLink.url }),
      ),
  })
  await browser.close()
  for (const link of [ourLink, theirLink]) link.close()
  await stopAll(ours, baseline)

  show('ours', `${result.ours.seconds.toFixed(2)} s`)
  show('baseline', `${result.baseline.seconds.toFixed(2)} s`)
  check('speed against the baseline', result.baseline.seconds / result.ours.seconds, ['>=', 10])
  checkLoop(result.ours)
}
