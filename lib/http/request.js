/** Reading a request: its numbers, its small JSON bodies, and its large ones straight into the store. */

import { UploadError } from '../errors.js'

/** @import { IncomingMessage } from 'node:http' */

const MAX_JSON_BYTES = 16 << 20

/**
 * @param {string} label
 * @param {string | string[] | null | undefined} text
 */
export function byteCount(label, text) {
  if (text === undefined || text === null) return undefined
  if (/^\d+$/.test(String(text)) && Number.isSafeInteger(Number(text))) return Number(text)
  throw new UploadError('INVALID_REQUEST', `${label} is not a whole number of bytes`)
}

/** @param {IncomingMessage} request */
export const bodyLength = (request) => byteCount('Content-Length', request.headers['content-length'])

/**
 * The store parses the text, and says what is wrong with it.
 * @param {IncomingMessage} request
 */
export async function readJsonText(request) {
  const chunks = []
  let size = 0
  try {
    for await (const chunk of request.iterator({ destroyOnReturn: false })) {
      if ((size += chunk.length) > MAX_JSON_BYTES) break
      chunks.push(chunk)
    }
  } catch (cause) {
    throw new UploadError('BODY_CUT_OFF', 'the body ended before all of it arrived', { cause })
  }
  if (size > MAX_JSON_BYTES) throw new UploadError('TOO_LARGE', 'a JSON body holds at most 16 MiB')
  return new TextDecoder().decode(Buffer.concat(chunks))
}

/**
 * Streams the body into an intake and ends that. The request pauses while the disk is behind.
 * @template T
 * @param {IncomingMessage} request
 * @param {import('../types.js').Intake<T>} intake
 * @returns {Promise<T>}
 */
export async function pour(request, intake) {
  const { promise: over, resolve: stop } = /** @type {PromiseWithResolvers<void>} */ (Promise.withResolvers())
  let writing = Promise.resolve()
  let intact = true

  /** @param {Buffer} chunk */
  async function write(chunk) {
    let done = 0
    while (done < chunk.length) {
      const count = intake.write(done === 0 ? chunk : chunk.subarray(done))
      if (count < 0) return fail()
      if ((done += count) === chunk.length) break
      request.pause()
      await intake.room()
    }
    if (request.listenerCount('data') === 1) free(chunk)
    request.resume()
  }
  function fail() {
    intact = false
    request.off('data', take)
    stop()
  }
  const take = (/** @type {Buffer} */ chunk) => void (writing = write(chunk).catch(fail))

  if (request.destroyed) stop()
  request.on('data', take).once('end', stop).once('close', stop)
  await over
  request.off('data', take)
  await writing
  return intake.end(intact && request.readableEnded)
}

/**
 * Spent chunks would otherwise pile up to some 100 MiB before the garbage collector comes.
 * Only for a buffer that holds nothing else and that nobody else reads.
 * @param {Buffer} chunk
 */
function free({ buffer, length }) {
  if (buffer instanceof ArrayBuffer && buffer.byteLength === length) buffer.transfer(0)
}
