/** Installs and builds what is missing, then runs a script under dsh's Node. This file itself runs on Node 20. */

import { createHash } from 'node:crypto'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { buildAddon } from './build-addon.js'
import { root, run } from './paths.js'

function install(folder, lockfile, command, args) {
  const cwd = join(root, folder)
  const marker = join(cwd, 'node_modules/.installed-from')
  const digest = createHash('sha256')
    .update(readFileSync(join(cwd, lockfile)))
    .digest('hex')
  if (existsSync(marker) && readFileSync(marker, 'utf8') === digest) return
  // npm keeps the PATH it came with, since it is about to replace the Node on ours.
  run(command, args, { cwd, env: command === 'npm' ? { PATH: process.env.PATH } : {} })
  writeFileSync(marker, digest)
}

install('.', 'package-lock.json', 'npm', ['ci', '--ignore-scripts', '--include=dev'])
install('dev/runtime', 'package-lock.json', 'npm', ['ci', '--ignore-scripts'])
// npm does not finish resolving dsh's peer dependencies.
install('dev/dsh', 'pnpm-lock.yaml', 'pnpm', ['install', '--frozen-lockfile', '--ignore-scripts'])
buildAddon()
run('node', ['dev/build-client.js'])
if (process.argv.length > 2) run('node', process.argv.slice(2))
