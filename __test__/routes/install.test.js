import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { plugin } from '../../dev/dsh.js'
import { root } from '../../dev/paths.js'
import { platform } from '../../lib/native.js'
import { eventually, scratchDir } from '../support/files.js'
import { PREFIX, startHost } from '../support/host.js'

const run = (cwd, command, ...args) => execFileSync(command, args, { cwd, encoding: 'utf8', stdio: 'pipe' }).trim()
const packed = scratchDir()
const tarball = join(packed, run(root, 'npm', 'pack', '--silent', '--pack-destination', packed))

/** Only what the package ships: no node_modules, no sources. */
function unpack() {
  const dir = scratchDir()
  run(dir, 'tar', '-xzf', tarball, '--strip-components=1')
  return dir
}

function repository() {
  const dir = unpack()
  run(dir, 'git', 'init')
  run(dir, 'git', 'add', '.')
  run(dir, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.invalid', 'commit', '-m', 'Package')
  return `git+file://${dir}`
}

async function start(t, spec) {
  const host = await startHost({ spec })
  t.after(() => host.stop())
  return [host, await host.session()]
}

for (const [source, spec] of Object.entries({
  'a git URL': repository,
  'a tarball': () => tarball,
  'a folder': unpack,
})) {
  test(`installs from ${source}`, async (t) => {
    const [host, session] = await start(t, spec())
    const { path } = await host.upload(session, 'a.txt', 'bytes')
    assert.ok((await host.ask(session, 'Hello')).includes(`- "${path}"`))
    const client = await fetch(`${host.url}/plugins/dsh-web-file-uploader/client.js`)
    assert.equal(await client.text(), readFileSync(join(root, 'lib/client.js'), 'utf8'))
  })
}

for (const [state, spoil, said] of [
  ['missing', rmSync, /native binary .* is missing/g],
  ['broken', (path) => writeFileSync(path, 'not a library'), /native binary .* does not load/g],
]) {
  test(`with the binary ${state}, dsh starts, says so once, and delivers messages`, async (t) => {
    const dir = unpack()
    spoil(join(dir, 'npm', platform(), 'uploader.node'))
    const [host, session] = await start(t, dir)
    const { status, error } = await host.upload(session, 'a.txt', 'bytes')
    assert.deepEqual([status, error.message.match(said).length], [503, 1])
    assert.equal(await host.ask(session, 'Hello'), 'Hello')
    assert.equal(host.dsh.log().match(said).length, 1)
  })
}

test('unloads and loads again in a running dsh, and a conversation outlives the plugin', async (t) => {
  const [host, session] = await start(t, tarball)
  await host.upload(session, 'a.txt', 'bytes')
  const patch = join(host.home, 'profiles/web/cordis.patch.yml')
  const isServed = async () => (await fetch(`${host.url}${PREFIX}/config`)).headers.get('content-type').includes('json')
  await host.ask(session, 'Loaded')
  writeFileSync(patch, '- { id: dsh-web-file-uploader, disabled: true }\n')
  await eventually(async () => !(await isServed()))
  assert.equal(await host.ask(session, 'Unloaded'), 'Unloaded')
  writeFileSync(patch, '[]\n')
  await eventually(isServed)
  assert.match(await host.ask(session, 'Again'), /a\.txt/)

  await host.dsh.stop()
  await plugin(host.home, 'remove', 'dsh-web-file-uploader')
  await host.start()
  assert.equal(await host.ask(session, 'Removed'), 'Removed')
  assert.equal((await host.events(session, 'turn/end')).length, 4)
})
