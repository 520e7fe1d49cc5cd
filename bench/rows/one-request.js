import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { MiB, randomFile, scratchDir, sha256Of } from '../../__test__/support/files.js'
import { GiB, check, checkLoop, curl, inTurns, load, measure, show, speed } from '../measure.js'
import { settle, startOurs, startPeer, stopAll } from '../servers.js'

export const title = '1 GiB in one request, by curl'

export async function run() {
  const file = randomFile('large.bin', GiB)
  const digest = await sha256Of(file)
  const [ours, baseline] = [await startOurs(), await startPeer('baseline')]
  await settle()
  const upload = (server) => async () => {
    const result = await measure(server, () => curl(server.uploadUrl('large.bin'), file))
    if (server === ours) assert.equal((await ours.host.cards(ours.session))[0].sha256, digest)
    await server.empty()
    return result
  }
  const result = await inTurns(5, { ours: upload(ours), baseline: upload(baseline), limit: hashOnly, disk: diskOnly })
  await stopAll(ours, baseline)
  rmSync(file)

  show('ours, synced', speed(GiB, result.ours), load(result.ours))
  show('baseline, not synced', speed(GiB, result.baseline), load(result.baseline))
  show('limit: SHA-256 on one core', speed(GiB, result.limit))
  show('for scale: dd, direct and synced', speed(GiB, result.disk))
  check('speed against the baseline', result.baseline.seconds / result.ours.seconds, ['>=', 2.5])
  check('host CPU against the baseline', result.ours.cpu / result.baseline.cpu, ['<=', 0.6])
  check('memory growth', result.ours.worst.growth, ['<=', 24], ' MiB')
  checkLoop(result.ours)
}

function hashOnly() {
  const [hash, block, began] = [createHash('sha256'), Buffer.alloc(MiB, 1), performance.now()]
  for (let done = 0; done < GiB; done += MiB) hash.update(block)
  return { seconds: (performance.now() - began) / 1000 }
}

/** GNU dd, around the page cache like the store. */
function diskOnly() {
  const path = join(scratchDir(), 'disk.bin')
  execFileSync('sync')
  const began = performance.now()
  execFileSync('dd', ['if=/dev/zero', `of=${path}`, 'bs=4M', 'count=256', 'oflag=direct', 'conv=fsync', 'status=none'])
  const seconds = (performance.now() - began) / 1000
  rmSync(path)
  return { seconds }
}
