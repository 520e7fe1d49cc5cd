/** What each command does, over the library. */

import { join } from 'node:path'
import { builtin } from '../builtin.js'
import { UploadError } from '../errors.js'
import { SMALL_BYTES, dshHome } from '../library.js'
import { SETTINGS_FILE, settingsFile } from '../native.js'
import { printable } from './output.js'

/**
 * @typedef {object} Call
 * @property {import('../public.js').UploadStore} store
 * @property {import('./output.js').Output} out
 * @property {string[]} args
 * @property {{ dir?: string, name?: string, session?: string, ttl?: string }} options
 */

const { statSync } = builtin('node:fs')

const FILES_PER_GROUP = 500

/** @param {string} path */
function sizeOf(path) {
  try {
    const found = statSync(path)
    return path !== '-' && found.isFile() ? found.size : undefined
  } catch {
    // Adding it reports the cause.
    return undefined
  }
}

/** @param {Call} call */
export async function add({ store, out, args, options: { name, session } }) {
  const inputs = args.map((path) => ({ path, size: sizeOf(path) }))
  const total = inputs.reduce((sum, { size = 0 }) => sum + size, 0)
  /** @type {import('../public.js').Added[]} */
  const files = []
  let done = 0
  /** @param {import('../public.js').Added} file */
  function saved(file) {
    files.push(file)
    out.line(file.path)
    out.progress((done += file.size), total)
  }
  // Ctrl-C drops the staged bytes, and a second one ends the process as usual.
  const interrupt = new AbortController()
  process.once('SIGINT', () => interrupt.abort(new UploadError('ABORTED', 'interrupted')))
  const options = {
    session,
    signal: interrupt.signal,
    onProgress: (/** @type {number} */ bytes) => out.progress(done + bytes, total),
  }
  /** @param {string} path */
  const addAlone = (path) =>
    (path === '-'
      ? store.add(name ?? 'stdin', process.stdin, options)
      : store.addFile(path, { ...options, name })
    ).then(saved, (error) => out.fail(error, path))

  out.result({ files })
  try {
    for (let at = 0; at < inputs.length;) {
      interrupt.signal.throwIfAborted()
      const ahead = inputs.slice(at, at + FILES_PER_GROUP)
      const large = ahead.findIndex(({ size = Infinity }) => size > SMALL_BYTES)
      const group = ahead.slice(0, large < 0 ? undefined : Math.max(large, 1)).map(({ path }) => path)
      at += group.length
      // If the group fails, adding each alone names the file at fault and saves the rest.
      const together =
        large !== 0 && name === undefined && (await store.addFiles(group, { session }).catch(() => false))
      if (Array.isArray(together)) together.forEach(saved)
      else for (const path of group) await addAlone(path)
    }
  } finally {
    if (args.includes('-')) process.stdin.destroy()
  }
}

/** @param {Call} call */
export async function list({ store, out, args: [search] }) {
  /** @type {import('../public.js').StoredFile[]} */
  const files = []
  out.result({ files })
  for await (const file of store.files(search)) {
    const { size, usedAt, path, missing, holders } = file
    const state = missing ? 'missing' : holders.length > 0 ? 'in use' : ''
    const used = usedAt > 0 ? new Date(usedAt).toISOString().slice(0, 10) : 'kept'
    out.line(`${String(size).padStart(13)}  ${used.padEnd(10)}  ${state.padEnd(7)}  ${printable(path)}`)
    files.push(file)
  }
}

/** @param {Call} call */
export async function verify({ store, out }) {
  const { bytes } = await store.list({ limit: 1 })
  const counts = { intact: 0, changed: 0, missing: 0 }
  let done = 0
  // One iterator for all lanes, so that each takes the next file.
  const files = store.files()
  async function lane() {
    for await (const { id, path, size } of files) {
      try {
        const condition = await store.verify(id)
        counts[condition]++
        if (condition !== 'intact') out.fail(new UploadError(`FILE_${condition.toUpperCase()}`, condition), path)
      } catch (error) {
        // A running dsh may have deleted it since it was listed.
        if (!(error instanceof UploadError && error.code === 'NOT_FOUND')) out.fail(error, path)
      }
      out.progress((done += size), bytes)
    }
  }
  await Promise.all([lane(), lane(), lane(), lane()])
  out.result(counts, `${counts.intact} intact, ${counts.changed} changed, ${counts.missing} missing`)
}

/** @param {Call} call */
export async function sweep({ store, out, options }) {
  const ttl = options.ttl ?? (await configuredTtl(options.dir))
  const removed = await store.sweep(ttl)
  out.result(
    { removed, ttl },
    `${removed} removed${ttl === '0' ? ': retention is off or not set here, see --ttl' : ''}`,
  )
}

/**
 * Never the default of 7 days: dsh may run with a longer one in an environment that is not this one.
 * @param {string} [dir]
 */
async function configuredTtl(dir) {
  if (dir !== undefined) throw new UploadError('USAGE', 'sweep needs --ttl with --dir')
  const { ttl, problem } = await settingsFile(join(dshHome(), SETTINGS_FILE), process.env.DSH_UPLOAD_TTL ?? '0').read()
  if (problem) throw new UploadError('FAILED', problem)
  return ttl
}
