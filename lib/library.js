/** The store for any Node program. `public.d.ts` documents each call. */

import { homedir } from 'node:os'
import { basename, join } from 'node:path'
import { builtin } from './builtin.js'
import { UploadError } from './errors.js'
import { feed } from './feed.js'
import * as native from './native.js'
import { readAhead } from './read-ahead.js'

/** @import { FileHandle } from 'node:fs/promises' */
/** @import { Added, UploadStore } from './public.js' */

export const SMALL_BYTES = 1 << 20

/** By dsh's rule: a blank variable counts as unset, and a leading `~` is the user's home. */
export const dshHome = () => process.env.DSH_HOME?.trim().replace(/^~(?=$|[\\/])/, homedir) || join(homedir(), '.dsh')

/** @type {(card: import('./types.js').Card) => Added} */
const added = ({ fileId, name, path, size, sha256, dedup = false }) => ({ id: fileId, name, path, size, sha256, dedup })

/**
 * A pipe has no size, and a file of the kernel's says that it is empty.
 * @param {import('node:fs').Stats} stats
 */
const lengthOf = (stats) => (stats.isFile() && stats.size) || undefined

/** @returns {Promise<UploadStore>} */
export async function openStore(dir = join(dshHome(), 'uploads')) {
  const store = await native.openStore(dir)

  /** @type {(name: string, data: Parameters<typeof feed>[1], length: number | undefined, options: import('./public.js').AddOptions) => Promise<Added>} */
  const add = async (name, data, length, options) =>
    added((await feed(() => store.receive({ session: options.session }, name, length), data, options))[0])

  /** @type {UploadStore['addFiles']} */
  const addFiles = async (paths, { session } = {}) => (await store.addFiles({ session }, paths)).map(added)

  /** @type {UploadStore['list']} */
  const list = ({ search = '', before, limit = 100 } = {}) => store.files(search, before ?? undefined, limit)

  return {
    async add(name, data, options = {}) {
      const bytes = typeof data === 'string' ? Buffer.from(data) : data
      return ArrayBuffer.isView(bytes)
        ? add(name, [bytes], bytes.byteLength, options)
        : add(name, bytes, undefined, options)
    },

    async addFile(path, { name, ...options } = {}) {
      const { open, stat } = builtin('node:fs/promises')
      if (name === undefined && !options.signal && !options.onProgress) {
        const length = lengthOf(await stat(path))
        // The addon copies a small file in one call. If that fails, streaming it gives the source's own error.
        const [copied] = length && length <= SMALL_BYTES ? await addFiles([path], options).catch(() => []) : []
        if (copied) return copied
      }
      const file = await open(path)
      try {
        const before = await file.stat()
        if (before.isDirectory()) throw new UploadError('INVALID_REQUEST', `${path} is a folder`)
        const length = lengthOf(before)
        return await add(name ?? basename(path), unchanged(file, before, length), length, options)
      } finally {
        await file.close()
      }
    },

    addFiles,
    list,

    async *files(search) {
      /** @type {number | null | undefined} */
      let before
      while (before !== null) {
        const page = await list({ search, before, limit: 1000 })
        yield* page.files
        before = page.next
      }
    },

    verify: async (id) => store.rehash(id),
    delete: async (ids) => store.deleteFiles(JSON.stringify(ids), false),
    sweep: async (ttl) => store.sweep(await native.parseTtl(ttl)),
    close: () => store.close(),
  }
}

/**
 * @param {FileHandle} file
 * @param {import('node:fs').Stats} before
 * @param {number} [length]
 */
async function* unchanged(file, before, length = Infinity) {
  yield* readAhead(file, length)
  const after = await file.stat()
  if (before.isFile() && (after.size !== before.size || after.mtimeMs !== before.mtimeMs)) {
    throw new UploadError('FILE_CHANGED', 'the file changed while it was being read')
  }
}
