import assert from 'node:assert/strict'
import { execFileSync, spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import * as fs from 'node:fs'
import { join } from 'node:path'
import { after, test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { programPath } from '../../dev/programs.js'
import { openStore } from '../../lib/index.js'
import { MiB, contents, eventually, randomFile, scratchDir, sha256 } from '../support/files.js'
import { startHost } from '../support/host.js'
import { answerTo, begin, form } from '../support/http.js'
import { create, finish, offsetOf, patch } from '../support/tus.js'
import { mountVolume } from '../support/volumes.js'

const host = await startHost()
after(() => host.stop())
const session = await host.session()
// A session with a message outlives a restart, and its cards hold their files.
await host.ask(session, 'Hello')

/** Points the uploads folder at a new folder in `place`. The plugin notices by itself. */
async function useStoreIn(place) {
  const dir = join(place, 'store')
  fs.mkdirSync(dir)
  fs.symlinkSync(dir, `${host.uploads}.new`)
  if (!fs.lstatSync(host.uploads, { throwIfNoEntry: false })?.isSymbolicLink()) {
    await eventually(() => host.cards(session).then(Boolean))
    fs.renameSync(host.uploads, join(scratchDir(), 'earlier'))
  }
  fs.renameSync(`${host.uploads}.new`, host.uploads)
  return dir
}

async function save(name, bytes) {
  const card = await host.upload(session, name, bytes)
  assert.ok(card.ok, JSON.stringify(card))
  return card
}

const remove = async ({ id }) => (await host.call('POST', '/delete', { session, id })).removed
const assertHolds = (path, bytes) => assert.equal(sha256(fs.readFileSync(path)), sha256(bytes), path)

/** Every kind of request, and a crash in the middle. */
async function assertEverythingWorks() {
  const [large, resumed, repeated] = [randomBytes(15 * MiB + 1), randomBytes(3 * MiB + 1), randomBytes(MiB)]
  const cards = [await save('a.bin', large), await save('A.BIN', 'other case'), await save('CON: 报?.', 'odd')]
  assert.equal((await save('again.bin', large)).path, cards[0].path)
  const url = await create(host, { session, filename: 'a.bin' }, resumed.length)
  await patch(url, 0, resumed.subarray(0, MiB + 7))
  const files = { 'Src/a': repeated, 'src/b': repeated, 'src/A': 'same name', readme: 'lower', README: 'upper' }
  const addFolder = async () => (await host.call('POST', '/batch', { session, folder: 'tree' }, form(files))).cards[0]
  const folder = await addFolder()

  await host.restart('SIGKILL')
  assert.equal(await offsetOf(url), MiB + 7)
  await finish(url, resumed)
  assertHolds((await host.cards(session)).at(-1).path, resumed)
  for (const [at, bytes] of [large, 'other case', 'odd'].entries()) assertHolds(cards[at].path, bytes)
  const stored = fs.readdirSync(folder.path, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())
  assert.deepEqual(
    stored.map(({ parentPath, name }) => sha256(fs.readFileSync(join(parentPath, name)))).toSorted(),
    Object.values(files).map(sha256).toSorted(),
  )
  assert.partialDeepStrictEqual(await addFolder(), { dedup: true, path: folder.path })
  assert.equal((await host.ask(session, `Files ${url}`)).match(/^- "/gm).length, 6)
  for (const card of await host.cards(session)) await remove(card)
  assert.deepEqual(host.contents(), [])
}

test('everything works on exFAT, which has no hard links or modes and ignores case', async (t) => {
  const volume = mountVolume(t, 'exfat')
  if (!volume) return
  fs.writeFileSync(join(volume, 'probe'), '')
  assert.throws(() => fs.linkSync(join(volume, 'PROBE'), join(volume, 'link')), { code: /EPERM|ENOSYS/ })
  await useStoreIn(volume)
  await assertEverythingWorks()
})

test('everything works on ramfs, which has no direct I/O and reports no size', async (t) => {
  const volume = mountVolume(t, 'ramfs')
  if (!volume) return
  const { O_CREAT, O_WRONLY, O_DIRECT } = fs.constants
  assert.throws(() => fs.openSync(join(volume, 'probe'), O_CREAT | O_WRONLY | O_DIRECT), { code: 'EINVAL' })
  await useStoreIn(volume)
  await assertEverythingWorks()
})

test('on XFS, repeats in a folder are clones that take no space and outlive their source', async (t) => {
  const volume = mountVolume(t, 'xfs')
  if (!volume) return
  await useStoreIn(volume)
  const bytes = randomBytes(8 * MiB)
  const source = await save('source', bytes)
  const free = () => fs.statfsSync(volume).bavail * fs.statfsSync(volume).bsize
  const before = free()
  const { cards } = await host.call('POST', '/batch', { session, folder: 'f' }, form({ a: bytes, b: bytes, c: bytes }))
  // XFS frees removed files in the background.
  await eventually(() => before - free() < bytes.length)
  assert.equal(await remove(source), true)
  for (const name of ['a', 'b', 'c']) assertHolds(join(cards[0].path, name), bytes)
})

test('on a volume with no byte left, dsh restarts, keeps what it saved, deletes and resumes', async (t) => {
  const volume = mountVolume(t, 'ext4')
  if (!volume) return
  await useStoreIn(volume)
  const [kept, big, resumed] = [randomBytes(MiB), randomBytes(8 * MiB), randomBytes(900_000)]
  const cards = [await save('kept', kept), await save('big', big)]
  const url = await create(host, { session, filename: 'resumed' }, resumed.length)
  await patch(url, 0, resumed.subarray(0, 1000))
  function fill() {
    for (const size of [MiB, 1024]) {
      const write = () => fs.appendFileSync(join(volume, 'filler'), Buffer.alloc(size, 1), { flush: true })
      assert.throws(() => Array.from({ length: 1e5 }, write), { code: 'ENOSPC' })
    }
  }

  fill()
  assert.equal((await patch(url, 1000, resumed.subarray(1000))).status, 507)
  assert.equal((await host.upload(session, 'refused', 'x')).error.code, 'DISK_FULL')
  await host.dsh.stop('SIGKILL')
  fill()
  await host.start()
  assert.partialDeepStrictEqual(await host.cards(session), [{ name: 'kept' }, { name: 'big' }])
  fill()
  assert.equal(await remove(cards[1]), true)
  await finish(url, resumed)
  assertHolds(cards[0].path, kept)
  assertHolds(join(host.uploads, 'resumed'), resumed)
  assert.deepEqual(host.contents(), ['kept', 'resumed'])
})

test("the library leaves a volume's last 2 MiB free", async (t) => {
  const volume = mountVolume(t, 'ext4')
  if (!volume) return
  const [dir, file] = [join(volume, 'store'), randomFile('small.bin', MiB)]
  const store = await openStore(dir)
  try {
    const { bavail, bsize } = fs.statfsSync(volume)
    fs.writeFileSync(join(volume, 'filler'), Buffer.alloc(bavail * bsize - 2.5 * MiB), { flush: true })
    await assert.rejects(store.addFiles([file]), { code: 'DISK_FULL' })
    await assert.rejects(store.addFile(file), { code: 'DISK_FULL' })
    await store.add('fits', 'x')
    assert.deepEqual(contents(dir), ['fits'])
  } finally {
    await store.close()
  }
})

test('a read-only folder refuses changes, costs no file or message, and needs no restart afterwards', async (t) => {
  const volume = mountVolume(t, 'ext4')
  if (!volume) return
  const dir = await useStoreIn(volume)
  const card = await save('kept.txt', 'kept')
  async function assertRefuses(message) {
    assert.equal((await host.upload(session, 'new.txt', 'new')).error.code, 'STORAGE_FAILED')
    assert.equal(await remove(card), undefined)
    assert.ok((await host.ask(session, message)).startsWith(message))
    assertHolds(card.path, 'kept')
  }
  // Modes do not stop root.
  execFileSync(programPath('chattr'), ['+i', dir])
  await assertRefuses('While it runs')
  assert.partialDeepStrictEqual(await host.cards(session), [{ id: card.id, missing: false }])
  await host.dsh.stop()
  execFileSync(programPath('chattr'), ['-i', dir])
  execFileSync('mount', ['-o', 'remount,ro', volume])
  await host.start()
  await assertRefuses('From the start')
  execFileSync('mount', ['-o', 'remount,rw', volume])
  await save('new.txt', 'new')
  assert.equal(await remove(card), true)
})

test('a body that outlasts the uploads folder is not called saved, and can be sent again', async () => {
  const dir = await useStoreIn(scratchDir())
  const open = begin(host.route('/upload', { session, name: 'a.txt' }), 'POST', { 'content-length': 8 }, 'half')
  await eventually(() => host.contents().length)
  fs.renameSync(dir, `${dir}.gone`)
  fs.rmSync(`${dir}.gone`, { recursive: true, maxRetries: 3 })
  fs.mkdirSync(dir)
  assert.equal(JSON.parse((await answerTo(open.end('rest'))).body).ok, false)
  assertHolds((await save('a.txt', 'halfrest')).path, 'halfrest')
})

test('an upload does not share the failure of a reopening that met the folder half removed', async (t) => {
  if (!programPath('flock')) return t.skip('flock is not installed')
  const dir = await useStoreIn(scratchDir())
  await host.cards(session)
  // A new lock, held from outside, stops the reopening halfway.
  const lock = join(dir, '.dfu-lock')
  const holder = spawn('flock', [`${lock}.new`, '-c', 'echo held; cat'])
  t.after(() => holder.stdin.end())
  await once(holder.stdout, 'data')
  fs.renameSync(`${lock}.new`, lock)
  const reopening = host.call('GET', '/cards', { session })
  const waiter = new RegExp(`-> FLOCK .*:${fs.statSync(lock).ino} `)
  await eventually(() => waiter.test(fs.readFileSync('/proc/locks', 'utf8')))

  fs.rmSync(host.uploads)
  const upload = save('a.txt', 'a')
  // Time for it to arrive.
  await sleep(200)
  holder.stdin.end()
  assertHolds((await upload).path, 'a')
  assert.equal((await reopening).ok, true)
})

test('a database that is damaged while dsh runs is set aside, and costs no file and no restart', async () => {
  const dir = await useStoreIn(scratchDir())
  const card = await save('kept.txt', 'kept')
  await host.restart()
  await host.cards(session)
  for (const suffix of ['', '-wal', '-shm']) {
    const path = join(dir, `.dfu-store.db${suffix}`)
    fs.writeFileSync(path, Buffer.alloc(fs.statSync(path).size, 0x55), { flag: 'r+' })
  }
  await eventually(async () => assert.equal((await save('again.txt', 'kept')).path, card.path))
  assert.ok(fs.readdirSync(dir).some((name) => name.startsWith('.dfu-store.db.damaged-')))
})

test('a home that is copied elsewhere keeps its cards, its dedup and its partial uploads', async () => {
  const dir = await useStoreIn(scratchDir())
  const [card, bytes] = [await save('kept.txt', 'kept'), randomBytes(5000)]
  const url = await create(host, { session, filename: 'partial' }, bytes.length)
  await patch(url, 0, bytes.subarray(0, 3000))
  await host.dsh.stop('SIGKILL')
  // The link to the plugin is relative, so the new home lies as deep as the old.
  const home = join(scratchDir(), 'home')
  fs.rmSync(host.uploads)
  fs.renameSync(host.home, home)
  Object.assign(host, { home, uploads: join(home, 'uploads') })
  fs.cpSync(dir, host.uploads, { recursive: true })
  await host.start()

  const path = join(host.uploads, 'kept.txt')
  assert.partialDeepStrictEqual(await host.cards(session), [{ id: card.id, path, missing: false }])
  assert.partialDeepStrictEqual(await save('again', 'kept'), { dedup: true, path })
  assert.equal(await offsetOf(url), 3000)
  await finish(url, bytes)
  assertHolds(join(host.uploads, 'partial'), bytes)
  await eventually(() => JSON.parse(fs.readFileSync(join(host.uploads, '.dfu-index.json')))[card.sha256].path === path)
})
