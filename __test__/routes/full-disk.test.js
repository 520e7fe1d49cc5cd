import assert from 'node:assert/strict'
import { execFileSync, spawnSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { eventually, scratchDir } from '../support/files.js'
import { startHost } from '../support/host.js'
import { answerTo, begin } from '../support/http.js'

const MB = 1e6

test('a 100 MB volume refuses what cannot fit, and works on when full', async (t) => {
  const volume = join(scratchDir(), 'volume')
  mkdirSync(volume)
  if (spawnSync('mount', ['-t', 'tmpfs', '-o', `size=${100 * MB}`, 'tmpfs', volume]).status !== 0) {
    return t.skip('mounting a small volume needs root on Linux')
  }
  t.after(() => execFileSync('umount', ['--lazy', volume]))
  const host = await startHost({ prepare: (home) => symlinkSync(volume, join(home, 'uploads')) })
  t.after(() => host.stop())
  const session = await host.session()
  const bytes = randomBytes(60 * MB)
  const start = (name) =>
    begin(host.route('/upload', { session, name }), 'POST', { 'content-length': bytes.length }, bytes.subarray(0, 10))

  const first = start('first.bin')
  await eventually(() => host.contents().length === 1)
  const refused = await answerTo(start('second.bin'))
  assert.deepEqual([refused.status, JSON.parse(refused.body).error.code], [507, 'DISK_FULL'])
  const card = JSON.parse((await answerTo(first.end(bytes.subarray(10)))).body)
  assert.ok(readFileSync(card.path).equals(bytes))

  const unknownLength = await host.upload(session, 'stream.bin', new Blob([bytes]).stream())
  assert.equal(unknownLength.error.code, 'DISK_FULL')
  assert.deepEqual(host.contents(), ['first.bin'])

  const fill = (name) => assert.throws(() => writeFileSync(join(volume, name), bytes), { code: 'ENOSPC' })
  const small = await host.upload(session, 'small.txt', 'x')
  fill('filler')
  // Saving the settings sweeps. With nothing to remove, that must leave no room for a program that is still writing.
  assert.equal((await host.call('POST', '/config', {}, '{}')).ok, true)
  fill('still writing')
  assert.equal((await host.call('POST', '/delete', { session, id: small.id })).removed, true)
  fill('more filler')
  assert.match(await host.ask(session, 'Still there?'), /first\.bin/)
  await host.call('POST', '/delete', { session, id: card.id }).then(({ ok }) => assert.ok(ok))
  assert.equal((await host.upload(session, 'after.txt', 'room again')).ok, true)
})
