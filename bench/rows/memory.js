import { rmSync, truncateSync } from 'node:fs'
import { MiB, randomFile } from '../../__test__/support/files.js'
import { GiB, check, curl, measure, show, speed } from '../measure.js'
import { settle, startOurs } from '../servers.js'

export const title = 'Host memory, each in a dsh of its own'

async function upload(files) {
  const ours = await startOurs()
  await settle()
  const send = async () => void (await Promise.all(files.map((file, n) => curl(ours.uploadUrl(`${n}.bin`), file))))
  const result = await measure(ours, send)
  await ours.empty()
  await ours.stop()
  for (const file of files) rmSync(file)
  return result
}

/** Sparse past its first block, so that only the host needs the disk space. */
function sparse(size) {
  const file = randomFile('sparse.bin', MiB)
  truncateSync(file, size)
  return file
}

export async function run() {
  const one = await upload([sparse(GiB)])
  const ten = await upload([sparse(10 * GiB)])
  const many = await upload(Array.from({ length: 32 }, () => sparse(64 * MiB)))
  const figures = (bytes, result) => [
    `+${result.growth.toFixed(1)} MiB`,
    speed(bytes, result),
    `event-loop p99 ${result.p99.toFixed(1)} ms`,
  ]
  show('1 GiB', ...figures(GiB, one))
  show('10 GiB', ...figures(10 * GiB, ten))
  show('32 uploads of 64 MiB at once', ...figures(2 * GiB, many))
  check('growth at 10 GiB', ten.growth, ['<=', 24], ' MiB')
  check('growth at 10 GiB beyond that at 1 GiB', ten.growth - one.growth, ['<=', 2], ' MiB')
  check('event-loop delay with 32 uploads, p99', many.p99, ['<=', 10], ' ms')
  check('growth for each of 32 uploads', many.growth / 32, ['<=', 3], ' MiB')
}
