/** The servers under test, each in a process of its own with the probe loaded. */

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { eventually, scratchDir } from '../__test__/support/files.js'
import { startHost } from '../__test__/support/host.js'

const nodeArgs = ['--import', new URL('probe.js', import.meta.url).href]
const printed = (log, label) =>
  eventually(() => new RegExp(`${label}: (\\S+)\\s`).exec(log())).then((found) => found[1])

/** For some ten seconds after it starts, V8 keeps a large young heap, whose first use would count as our growth. */
export const settle = () => sleep(15_000)

/** The plugin in real dsh, with its default durability. */
export async function startOurs(options) {
  const host = await startHost({ nodeArgs, ...options })
  const session = await host.session()
  await host.cards(session)
  return {
    host,
    session,
    probe: () => printed(host.dsh.log, 'probe'),
    uploadUrl: (name) => host.route('/upload', { session, name }),
    async empty(from = session) {
      for (const { id } of await host.cards(from)) await host.call('POST', '/delete', { session: from, id })
    },
    stop: () => host.stop(),
  }
}

export async function startPeer(name, dir = scratchDir()) {
  const child = spawn(process.execPath, [...nodeArgs, join(import.meta.dirname, 'peers', `${name}.js`), dir])
  const kill = () => child.kill()
  process.once('exit', kill)
  child.once('exit', () => process.off('exit', kill))
  let log = ''
  child.stdout.on('data', (text) => (log += text))
  const url = await printed(() => log, 'listening')
  return {
    url,
    probe: () => printed(() => log, 'probe'),
    uploadUrl: (file) => `${url}/upload?name=${file}`,
    empty: () => readdirSync(dir).forEach((entry) => rmSync(join(dir, entry), { force: true })),
    stop: () => child.kill() && once(child, 'exit'),
  }
}

export const stopAll = (...servers) => Promise.all(servers.map((server) => server.stop()))
