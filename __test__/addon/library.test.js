import assert from 'node:assert/strict'
import { appendFileSync, createReadStream, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { openStore } from '../../lib/index.js'
import { MiB, contents, randomFile, scratchDir, sha256, sha256Of, writeTree } from '../support/files.js'

async function open(t) {
  const dir = scratchDir()
  const store = await openStore(dir)
  t.after(() => store.close())
  return { store, dir }
}

test('stores text, bytes, streams and files, and leaves the bytes of the caller alone', async (t) => {
  const { store, dir } = await open(t)
  const file = randomFile('large.bin', 21 * MiB + 7)
  const bytes = readFileSync(file)
  const added = [
    await store.addFile(file),
    await store.add('bytes.bin', bytes),
    await store.add('node.bin', createReadStream(file)),
    await store.add('web.bin', new Blob([bytes]).stream()),
  ]
  assert.deepEqual(
    added.map(({ dedup }) => dedup),
    [false, true, true, true],
  )
  assert.deepEqual([sha256(bytes), await sha256Of(added[0].path)], [added[0].sha256, added[0].sha256])
  assert.equal(readFileSync((await store.add('副本.txt', 'été')).path, 'utf8'), 'été')
  assert.equal((await store.addFile(randomFile('empty', 0))).size, 0)
  assert.deepEqual(contents(dir), ['empty', 'large.bin', '副本.txt'])
})

test('a small file honours each option, and a missing one is named', async (t) => {
  const { store, dir } = await open(t)
  const [file, progress] = [randomFile('small.bin', 1000), []]
  await assert.rejects(store.addFile(file, { signal: AbortSignal.abort() }), { name: 'AbortError' })
  await assert.rejects(store.addFile(`${file}.gone`), { code: 'ENOENT' })
  const added = await store.addFile(file, { session: 's' })
  const expected = { name: 'small.bin', path: join(dir, 'small.bin'), size: 1000, sha256: await sha256Of(file) }
  assert.deepEqual(added, { id: 1, ...expected, dedup: false })
  assert.deepEqual(await store.addFile(file, { name: 'other.bin' }), { ...added, name: 'other.bin', dedup: true })
  await store.addFile(file, { onProgress: (bytes) => progress.push(bytes) })
  assert.deepEqual(progress, [1000])
  assert.deepEqual((await store.list()).files[0].holders, [{ session: 's', kind: 'card', name: 'small.bin' }])
})

test('an abort, a chunk that is not bytes, a folder and a file that changes store nothing', async (t) => {
  const { store, dir } = await open(t)
  const [file, aborter] = [randomFile('changing.bin', 5 * MiB), new AbortController()]
  await assert.rejects(store.addFile(file, { signal: aborter.signal, onProgress: () => aborter.abort() }), {
    name: 'AbortError',
  })
  await assert.rejects(store.add('text', createReadStream(file, 'latin1')), { code: 'INVALID_REQUEST' })
  await assert.rejects(store.add('gone', createReadStream(`${file}.gone`)), { code: 'ENOENT' })
  await assert.rejects(store.addFile(scratchDir()), /is a folder/)
  const onProgress = (bytes) => bytes === MiB && appendFileSync(file, 'more')
  await assert.rejects(store.addFile(file, { onProgress }), { code: 'FILE_CHANGED' })
  await assert.rejects(store.addFiles([file, `${file}.gone`]), /changing\.bin\.gone/)
  assert.deepEqual(contents(dir), [])
})

test('lists past one page, verifies, deletes, and sweeps only when asked', async (t) => {
  const { store, dir } = await open(t)
  const names = ['edited', 'gone', 'held', 'old']
  const tree = writeTree('many', Object.fromEntries(names.map((name) => [name, name])))
  const [edited, gone, held, old] = await store.addFiles(names.map((name) => join(tree, name)))
  await store.add('card', 'held', { session: 's' })
  rmSync(edited.path, { force: true })
  appendFileSync(edited.path, 'EDITED')
  rmSync(gone.path, { force: true })
  assert.deepEqual(await Promise.all([edited, gone, held].map(({ id }) => store.verify(id))), [
    'changed',
    'missing',
    'intact',
  ])
  const first = await store.list({ limit: 3 })
  assert.deepEqual([first.count, (await store.list({ before: first.next })).files[0].name], [4, 'edited'])
  assert.deepEqual((await store.delete([held.id])).kept[0].holders, [{ session: 's', kind: 'card', name: 'card' }])
  await assert.rejects(store.sweep('soon'), { code: 'INVALID_SETTING' })
  await sleep(20)
  assert.ok(contents(dir).includes(old.name))
  assert.deepEqual([await store.sweep('0.01s'), contents(dir)], [2, ['edited']])
})
