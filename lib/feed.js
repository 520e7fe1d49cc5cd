/** Moves a caller's bytes into the store. Unlike a request's, they are only read, never freed. */

import { builtin } from './builtin.js'
import { UploadError } from './errors.js'

/**
 * Ends the intake either way. If the source fails or the signal aborts, that error is the one thrown.
 * @template T
 * @param {() => Promise<import('./types.js').Intake<T>>} open
 * @param {AsyncIterable<Uint8Array> | Iterable<Uint8Array>} data
 * @param {{ signal?: AbortSignal, onProgress?: (bytes: number) => void }} [options]
 * @returns {Promise<T>}
 */
export async function feed(open, data, { signal, onProgress } = {}) {
  const { Readable } = builtin('node:stream')
  // A stream that fails before it is read would end the process. Reading it throws the same error.
  const stream = data instanceof Readable ? data.on('error', () => {}) : undefined
  let [intake, onAbort] = [/** @type {Awaited<ReturnType<typeof open>> | undefined} */ (undefined), () => {}]
  try {
    signal?.throwIfAborted()
    intake = await open()
    signal?.throwIfAborted()
    // A source may stay silent for ever, so an abort does not wait for it.
    const aborted = new Promise((_, reject) =>
      signal?.addEventListener('abort', (onAbort = () => reject(signal.reason))),
    )
    await Promise.race([copy(data, intake, onProgress), aborted])
  } catch (error) {
    stream?.destroy()
    // It reports the cut, whose cause is known here.
    await intake?.end(false).catch(() => {})
    throw error
  } finally {
    signal?.removeEventListener('abort', onAbort)
  }
  return intake.end(true)
}

/**
 * @param {Parameters<typeof feed>[1]} data
 * @param {import('./types.js').Intake<unknown>} intake
 * @param {(bytes: number) => void} [onProgress]
 */
async function copy(data, intake, onProgress) {
  let fed = 0
  for await (const chunk of data) {
    if (!ArrayBuffer.isView(chunk)) throw new UploadError('INVALID_REQUEST', 'the data must come as Uint8Array chunks')
    for (let rest = new Uint8Array(chunk.buffer, chunk.byteOffset, chunk.byteLength); rest.length > 0;) {
      const count = intake.write(rest)
      // The intake has failed or was ended, and `end` says why.
      if (count < 0) return
      if ((rest = rest.subarray(count)).length > 0) await intake.room()
    }
    onProgress?.((fed += chunk.byteLength))
  }
}
