import { createReadStream, rmSync } from 'node:fs'
import { Upload } from 'tus-js-client'
import { randomFile } from '../../__test__/support/files.js'
import { PREFIX } from '../../__test__/support/host.js'
import { GiB, check, checkLoop, inTurns, load, measure, show, speed } from '../measure.js'
import { startOurs, startPeer, stopAll } from '../servers.js'

export const title = '1 GiB by stock tus-js-client in Node'

export async function run() {
  const file = randomFile('large.bin', GiB)
  const [ours, peer, discard] = [await startOurs(), await startPeer('tus-server'), await startPeer('discard')]
  const metadata = { session: ours.session, filename: 'large.bin' }
  const upload = (server, endpoint) => async () => {
    const send = () =>
      new Promise((resolve, onError) =>
        new Upload(createReadStream(file), { endpoint, metadata, onError, onSuccess: () => resolve() }).start(),
      )
    const result = await measure(server, send)
    await server.empty()
    return result
  }
  // Client and host share the cores, so single runs vary by a tenth.
  const result = await inTurns(11, {
    ours: upload(ours, `${ours.host.url}${PREFIX}/tus`),
    peer: upload(peer, `${peer.url}/tus`),
    shell: upload(peer, `${peer.url}/tus-discard`),
    limit: upload(discard, `${discard.url}/tus`),
  })
  await stopAll(ours, peer, discard)
  rmSync(file)

  show('ours, hashed and synced', speed(GiB, result.ours), load(result.ours))
  show('@tus/server, no hash, no sync', speed(GiB, result.peer), load(result.peer))
  show('@tus/server, discarding', speed(GiB, result.shell), load(result.shell))
  show('limit: what the client can send', speed(GiB, result.limit))
  const [overPeer, ofLimit] = [result.peer, result.limit].map(({ seconds }) => seconds / result.ours.seconds)
  show('ours against @tus/server, and the limit', `${overPeer.toFixed(2)}×`, `${ofLimit.toFixed(2)}×`)
  if (overPeer >= 2) check('speed against @tus/server', overPeer, ['>=', 2])
  else check('speed against the limit, for want of 2× @tus/server', ofLimit, ['>=', 0.9])
  checkLoop(result.ours)
}
