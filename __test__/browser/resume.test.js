import assert from 'node:assert/strict'
import { appendFileSync, closeSync, openSync, rmSync, utimesSync, writeSync } from 'node:fs'
import { test } from 'node:test'
import { MiB, eventually, randomFile, sha256Of } from '../support/files.js'
import { startSuite } from '../support/suite.js'

const { host, open, openOverLink } = await startSuite()
const SPEED = 16 * MiB
const staging = () => host.contents().filter((name) => name.startsWith('.dfu-tmp-'))
const passes = (link, bytes) => eventually(() => link.sent >= bytes, 60_000)

async function assertSaved(ui, path) {
  await ui.until('saved')
  const [card, ...others] = await host.cards(ui.session)
  const digest = await sha256Of(path)
  assert.deepEqual([card.sha256, await sha256Of(card.path), others, await ui.cards().count()], [digest, digest, [], 1])
  assert.deepEqual(staging(), [])
}

test('completes through a link that is cut again and again', async (t) => {
  const [ui, link] = await openOverLink(t, SPEED)
  const path = randomFile('cut.bin', 96 * MiB)
  await ui.pick(path)
  for (let cut = 1; cut <= 8; cut++) {
    await passes(link, cut * 10 * MiB)
    link.isDown = cut === 4
    link.cut()
    if (link.isDown) await ui.until('reconnecting')
    link.isDown = false
  }
  await assertSaved(ui, path)
  t.diagnostic(`resent ${((link.sent - 96 * MiB) / MiB).toFixed(2)} MiB over 8 cuts`)
  assert.ok(link.sent < (96 + 8 * 2) * MiB)
})

test('completes through kill -9 of the host, twice', async (t) => {
  const [ui, link] = await openOverLink(t, SPEED)
  const path = randomFile('killed.bin', 160 * MiB)
  await ui.pick(path)
  for (const at of [50, 110]) {
    await passes(link, at * MiB)
    await host.restart('SIGKILL')
  }
  await assertSaved(ui, path)
  t.diagnostic(`resent ${((link.sent - 160 * MiB) / MiB).toFixed(2)} MiB over 2 kills`)
  assert.ok(link.sent < (160 + 2 * 20) * MiB)
})

test('completes through kill -9 with nothing between browser and host', async (t) => {
  const ui = await open(t)
  const path = randomFile('direct.bin', 512 * MiB)
  await ui.pick(path)
  await eventually(async () => (await host.call('GET', '/uploads', { session: ui.session })).uploads[0].offset > 0)
  await host.restart('SIGKILL')
  await assertSaved(ui, path)
})

test('gives up on a link that has gone silent, and takes over on a new one', async (t) => {
  const [ui, link] = await openOverLink(t, SPEED)
  const path = randomFile('stalled.bin', 40 * MiB)
  await ui.pick(path)
  await passes(link, 15 * MiB)
  link.stall()
  await assertSaved(ui, path)
  assert.ok(link.sent < 42 * MiB)
})

for (const [title, edit, atMost] of [
  ['resumes after a reload once the file is picked again', () => {}, 66],
  [
    'never resumes a changed file onto old bytes, even with its size and time unchanged',
    (fd) => writeSync(fd, 'edit', 7_654_321),
    110,
  ],
]) {
  test(title, async (t) => {
    const [ui, link] = await openOverLink(t, SPEED)
    const path = randomFile('reload.bin', 64 * MiB + atMost)
    utimesSync(path, 1e9, 1e9)
    await ui.pick(path)
    await passes(link, 30 * MiB)
    await ui.page.reload()
    await ui.until('interrupted')
    const fd = openSync(path, 'r+')
    edit(fd)
    closeSync(fd)
    utimesSync(path, 1e9, 1e9)
    await ui.pick(path)
    await assertSaved(ui, path)
    t.diagnostic(`resent ${((link.sent - 64 * MiB) / MiB).toFixed(2)} MiB`)
    assert.ok(link.sent < atMost * MiB)
  })
}

test('content that the host has is not sent again', async (t) => {
  const [ui, link] = await openOverLink(t, Infinity)
  const path = randomFile('known.bin', 50 * MiB)
  await ui.pick(path)
  await ui.until('saved')
  await ui.button('Remove').click()
  await ui.until('saved', 0)
  Object.assign(link, { bytesPerSecond: MiB, sent: 0 })
  await ui.pick(path)
  await assertSaved(ui, path)
  assert.ok(link.sent < 10 * MiB)
})

test('× asks first, and Cancel leaves nothing on disk', async (t) => {
  const [ui, link] = await openOverLink(t, 2 * MiB)
  const before = host.contents()
  await ui.pick(randomFile('cancelled.bin', 70 * MiB))
  await passes(link, MiB)
  await ui.button('Remove').click()
  await ui.button('Keep uploading').click()
  await passes(link, link.sent + MiB)
  await ui.button('Remove').click()
  await ui.button('Cancel upload').click()
  await ui.until(undefined, 0)
  await eventually(() => assert.deepEqual(host.contents(), before))
})

test('cancelling many small files in flight leaves none of them', async (t) => {
  const [ui, link] = await openOverLink(t, MiB)
  await ui.pick(Array.from({ length: 60 }, (_, n) => randomFile(`small-${n}.bin`, 100_000)))
  await passes(link, 1.5 * MiB)
  await ui.button('Cancel all').click()
  await ui.button('Cancel upload').click()
  await eventually(async () => {
    const { sent } = link
    await ui.page.waitForTimeout(1000)
    assert.ok(link.sent - sent < 10_000)
    const shown = await ui.page.locator('.dfu-name').allTextContents()
    assert.ok(shown.length < 30)
    assert.deepEqual(
      host.contents().filter((name) => /^(small-|\.dfu-tmp)/.test(name)),
      shown.toSorted(),
    )
  })
})

for (const [cause, spoil] of [
  ['changed', (path) => appendFileSync(path, 'more')],
  ['moved or deleted', rmSync],
]) {
  test(`a file that is ${cause} while being read fails with that cause`, async (t) => {
    const [ui, link] = await openOverLink(t, 4 * MiB)
    const before = host.contents()
    const path = randomFile('spoiled.bin', 71 * MiB)
    await ui.pick(path)
    await passes(link, 2 * MiB)
    spoil(path)
    await ui.until('failed')
    assert.match(await ui.cards().innerText(), new RegExp(`${cause} while it was being read`))
    await ui.button('Remove').click()
    await eventually(() => assert.deepEqual(host.contents(), before))
  })
}
