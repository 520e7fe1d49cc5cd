/** Reading a picked file. The browser refuses once the file on disk is no longer the one that was picked. */

import { createSHA256 } from 'hash-wasm'
import { Failure } from '../http.js'

const SLICE_BYTES = 4 << 20

async function read(blob: Blob): Promise<Uint8Array | Failure> {
  try {
    return new Uint8Array(await blob.arrayBuffer())
  } catch (error) {
    const gone = error instanceof DOMException && error.name === 'NotFoundError'
    return new Failure(gone ? 'FILE_GONE' : 'FILE_CHANGED', String(error))
  }
}

/** Why the file cannot be read, if so. To a request, that looks like a network error. */
export async function unreadable(file: File): Promise<Failure | undefined> {
  // An empty slice is never looked up on disk.
  const result = await read(file.size === 0 ? file : file.slice(0, 1))
  return result instanceof Failure ? result : undefined
}

/** SHA-256 of the first `length` bytes, two slices in memory at most. `crypto.subtle` cannot stream. */
export async function sha256(file: File, length: number, signal: AbortSignal, onProgress?: (bytes: number) => void) {
  const slice = (start: number) => read(file.slice(start, Math.min(start + SLICE_BYTES, length)))
  let next = slice(0)
  const hasher = await createSHA256()
  for (let done = 0; done < length; done += SLICE_BYTES) {
    const bytes = await next
    signal.throwIfAborted()
    if (bytes instanceof Failure) throw bytes
    if (done + SLICE_BYTES < length) next = slice(done + SLICE_BYTES)
    hasher.update(bytes)
    onProgress?.(done + bytes.length)
  }
  return hasher.digest('hex')
}
