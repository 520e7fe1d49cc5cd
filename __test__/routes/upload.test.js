import assert from 'node:assert/strict'
import { randomBytes } from 'node:crypto'
import { readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { after, test } from 'node:test'
import { MiB, eventually, sha256 } from '../support/files.js'
import { startHost } from '../support/host.js'
import { answerTo, begin, form, send } from '../support/http.js'

const host = await startHost({ args: ['--trusted-host', 'lan.test', '--trusted-host', 'port.test:81'] })
after(() => host.stop())
const session = await host.session()
const failure = ({ status, error }) => [status, error?.code]

test('stores a body privately under its name and opens a card', async () => {
  const bytes = randomBytes(30 * MiB + 1)
  const { id, ...answer } = await host.upload(session, '副本.jpeg', bytes)
  const path = join(host.uploads, '副本.jpeg')
  assert.partialDeepStrictEqual(answer, {
    ok: true,
    name: '副本.jpeg',
    path,
    size: bytes.length,
    sha256: sha256(bytes),
    dedup: false,
  })
  assert.ok(readFileSync(path).equals(bytes))
  assert.deepEqual([statSync(path).mode & 0o777, statSync(host.uploads).mode & 0o777], [0o400, 0o700])
  assert.partialDeepStrictEqual(await host.cards(session), [{ id, name: '副本.jpeg', path }])
})

test('takes an empty body, one of unknown length, and many at once', async () => {
  assert.equal((await host.upload(session, 'empty', '')).sha256, sha256(''))
  const bodies = Array.from({ length: 12 }, (_, n) => randomBytes(3 * MiB + n))
  const cards = await Promise.all(bodies.map((bytes) => host.upload(session, 'stream.bin', new Blob([bytes]).stream())))
  assert.deepEqual(
    cards.map(({ path }) => sha256(readFileSync(path))),
    bodies.map(sha256),
  )
})

test('remove keeps the file, and delete spares it only for another card', async () => {
  const other = await host.session()
  const cards = await Promise.all(
    [
      [session, 'a'],
      [session, 'b'],
      [other, 'c'],
    ].map(([id, name]) => host.upload(id, name, 'shared')),
  )
  const post = (route, { session: owner, id }) => host.call('POST', route, { session: owner, id })
  assert.deepEqual(await post('/remove', cards[0]), { status: 200, ok: true })
  assert.deepEqual(failure(await post('/remove', cards[0])), [404, 'NOT_FOUND'])
  assert.equal((await post('/delete', cards[1])).removed, false)
  assert.equal(readFileSync(cards[2].path, 'utf8'), 'shared')
  assert.equal((await post('/delete', cards[2])).removed, true)
  assert.throws(() => statSync(cards[2].path), { code: 'ENOENT' })
})

test('a batch gives a card for each file, or one for a folder', async () => {
  const loose = await host.call(
    'POST',
    '/batch',
    { session },
    form({ '批量 "1".txt': 'one', 'a\nb.txt': 'two', none: '' }),
  )
  assert.deepEqual(
    loose.cards.map((card) => [card.name, card.size]),
    [
      ['批量 "1".txt', 3],
      ['a\nb.txt', 3],
      ['none', 0],
    ],
  )
  const { cards } = await host.call(
    'POST',
    '/batch',
    { session, folder: '项目' },
    form({ 'src/a.js': 'a', 'b.md': 'b' }),
  )
  assert.partialDeepStrictEqual(cards, [{ name: '项目', fileCount: 2 }])
  assert.equal(readFileSync(join(host.uploads, '项目/src/a.js'), 'utf8'), 'a')
})

test('bad names, sessions and bodies get a clear error and leave nothing', async () => {
  const before = host.contents()
  for (const name of ['', '.', '..', '../up.txt', 'a/b', 'a\0b']) {
    assert.deepEqual(failure(await host.upload(session, name, 'x')), [400, 'INVALID_NAME'], name)
  }
  for (const id of ['', 'session-unknown', '../..']) {
    assert.deepEqual(failure(await host.upload(id, 'a.txt', randomBytes(4 * MiB))), [404, 'UNKNOWN_SESSION'], id)
  }
  const batch = (body, folder = 'f') => host.call('POST', '/batch', { session, folder }, body)
  assert.deepEqual(failure(await batch(form({ fine: '1', '../up': '2' }))), [400, 'INVALID_NAME'])
  assert.deepEqual(failure(await batch(form({ fine: '1' }), '..')), [400, 'INVALID_NAME'])
  assert.deepEqual(failure(await batch('not multipart')), [400, 'INVALID_REQUEST'])
  assert.deepEqual(failure(await host.call('GET', '/upload')), [405, 'METHOD_NOT_ALLOWED'])
  assert.deepEqual(failure(await host.call('GET', '/nothing')), [404, 'NOT_FOUND'])
  assert.deepEqual(host.contents(), before)
})

test('a cut-off body leaves nothing', async () => {
  const before = host.contents()
  const part = '--b\r\nContent-Disposition: form-data; name="f"; filename="cut"\r\n\r\n'
  for (const route of ['/upload', '/batch']) {
    const headers = { 'content-length': 20 * MiB, 'content-type': 'multipart/form-data; boundary=b' }
    const open = begin(host.route(route, { session, name: 'cut' }), 'POST', headers, part + 'x'.repeat(5 * MiB))
    await eventually(() => host.contents().length > before.length)
    const answer = answerTo(open)
    open.socket.end()
    assert.equal((await answer).status, 400)
    await eventually(() => assert.deepEqual(host.contents(), before))
  }
})

test("trusts exactly the requests that dsh's own /api trusts", async () => {
  const before = host.contents()
  for (const [trusted, headers] of [
    [true, { origin: host.url, 'sec-fetch-site': 'same-origin' }],
    [true, { host: 'localhost:1' }],
    [true, { host: 'LAN.test:8080', origin: 'https://lan.test:8080' }],
    [true, { host: 'port.test:81' }],
    [false, { host: 'port.test:82' }],
    [false, { host: 'other.test' }],
    [false, { host: '127.0.0.1.other.test' }],
    [false, { origin: 'http://other.test' }],
    [false, { origin: 'http://127.0.0.1:1' }],
    [false, { origin: 'null' }],
    [false, { 'sec-fetch-site': 'cross-site' }],
  ]) {
    const api = await send(`${host.url}/api/session.list`, 'POST', headers, '{}')
    const ours = await send(host.route('/cards', { session }), 'GET', headers)
    assert.deepEqual([api.status !== 403, ours.status], [trusted, trusted ? 200 : 403], JSON.stringify(headers))
    for (const route of trusted ? [] : ['/upload', '/tus', '/config']) {
      const { body } = await send(host.route(route, { session, name: 'foreign' }), 'POST', headers, '{}')
      assert.equal(JSON.parse(body).error.code, 'FORBIDDEN')
    }
  }
  assert.deepEqual(host.contents(), before)
})

test('settings are saved field by field, and a bad value or file is named', async () => {
  const config = (change) => host.call(change ? 'POST' : 'GET', '/config', {}, change)
  assert.deepEqual(await config(), { status: 200, ok: true, ttl: '7d', replaceOfficial: false })
  await config('{"ttl":"12 H"}')
  assert.partialDeepStrictEqual(await config('{"replaceOfficial":true}'), { ttl: '12h', replaceOfficial: true })
  assert.match((await config('{"ttl":"soon"}')).error.message, /"soon" is not a number/)
  assert.deepEqual(failure(await config('[')), [400, 'INVALID_REQUEST'])
  writeFileSync(join(host.home, 'dsh-web-file-uploader.json'), '{ "ttl": "7d", }')
  assert.equal((await config()).ttl, '0')
  await eventually(() => assert.match(host.dsh.log(), /no file is swept, because .* trailing comma/))
})

test("an archived session's card does not keep a file from being deleted", async () => {
  const archived = await host.session()
  await host.upload(archived, 'old.txt', 'both')
  const { id } = await host.upload(session, 'new.txt', 'both')
  await host.dsh.rpc('workspace.archiveSession', { sessionId: archived })
  assert.equal((await host.call('POST', '/delete', { session, id })).removed, true)
})

test('carries on when the user clears the uploads folder', async () => {
  rmSync(host.uploads, { recursive: true, maxRetries: 3 })
  const { path } = await host.upload(session, 'fresh.txt', 'fresh')
  await host.restart()
  assert.deepEqual(
    (await host.cards(session)).map((card) => card.path),
    [path],
  )
})
