/** Builds `npm/<platform>/uploader.node`. A binary embeds a digest of its sources, which shows when it is stale. */

import { createHash } from 'node:crypto'
import { copyFileSync, existsSync, mkdirSync, readFileSync, readdirSync, renameSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join } from 'node:path'
import { platform } from '../lib/native.js'
import { root, run } from './paths.js'

const LIBRARY = { darwin: 'libuploader.dylib', win32: 'uploader.dll' }[process.platform] ?? 'libuploader.so'

function sourcesDigest() {
  const sources = readdirSync(join(root, 'src'), { recursive: true }).map((path) => `src/${path.replaceAll('\\', '/')}`)
  const built = sources.filter((path) => /\.(rs|sql)$/.test(path) && !path.startsWith('src/tests/'))
  const hash = createHash('sha256')
  for (const path of ['.cargo/config.toml', 'Cargo.toml', 'Cargo.lock', 'build.rs', ...built.toSorted()]) {
    hash.update(`${path}\0`).update(readFileSync(join(root, path)))
  }
  return hash.digest('hex')
}

const binaryOf = (name) => join(root, 'npm', name, 'uploader.node')

export const isFresh = (name) => existsSync(binaryOf(name)) && readFileSync(binaryOf(name)).includes(sourcesDigest())

/** Runs a cargo build and installs its library from `target/<output>` as the binary of platform `name`. */
export function compile(name, cargoArgs, output, env = {}) {
  const cargoHome = process.env.CARGO_HOME ?? join(homedir(), '.cargo')
  const registries = existsSync(join(cargoHome, 'registry/src')) ? readdirSync(join(cargoHome, 'registry/src')) : []
  // Panic messages would otherwise carry the builder's paths.
  const flags = registries.map((dir) => `--remap-path-prefix=${join(cargoHome, 'registry/src', dir)}=crates`)
  run('cargo', [...cargoArgs, '--release', '--locked', '--target-dir', 'target'], {
    env: { DFU_SOURCES: sourcesDigest(), CARGO_ENCODED_RUSTFLAGS: flags.join('\x1f'), ...env },
  })
  const binary = binaryOf(name)
  mkdirSync(dirname(binary), { recursive: true })
  // Overwriting in place would crash a dsh that has it loaded.
  copyFileSync(join(root, 'target', output, LIBRARY), `${binary}.new`)
  renameSync(`${binary}.new`, binary)
}

export function buildAddon() {
  if (!isFresh(platform())) compile(platform(), ['build'], 'release')
}
