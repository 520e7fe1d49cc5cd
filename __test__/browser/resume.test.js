import assert from 'node:assert/strict'
import { randomBytes } from 'node:crypto'
import { closeSync, openSync, utimesSync, writeSync } from 'node:fs'
import { test } from 'node:test'
import { MiB, eventually, numbered, randomFile, sha256Of, writeTree } from '../support/files.js'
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

test('a short outage does not turn a folder into a request for each file', async (t) => {
  const [ui, link] = await openOverLink(t, 4 * MiB)
  const requests = ui.countRequests()
  await ui.pickFolder(
    writeTree(
      'outage',
      numbered(300, (n) => [`${n}.bin`, randomBytes(40_000)]),
    ),
  )
  await passes(link, MiB)
  link.isDown = true
  link.cut()
  await ui.page.waitForTimeout(3000)
  link.isDown = false
  await ui.until('saved')
  assert.ok(requests() < 150, `${requests()} requests`)
})
