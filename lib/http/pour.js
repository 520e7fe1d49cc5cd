/** Moves a request's body into the store. */

import { performance } from 'node:perf_hooks'
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises'

/** @import { IncomingMessage } from 'node:http' */

/** Elsewhere, socket buffers are too small or timers too coarse for a pause to be free. */
const GATHERS = process.platform === 'linux'
/** Until this much has come, the socket's buffer is small, and a pause would stop the sender. */
const GATHER_AFTER = 16 << 20
const GATHER_EVERY = 4
/** A fast sender too leaves the event loop idle now and then, and a pause would starve the hashing. */
const SLOW_AFTER_IDLES = 3
const GATHER_MS = 3
/** With more bodies than this at once, they take turns chunk by chunk. */
const CROWD = 4

let pouring = 0

/**
 * Streams the body into an intake and ends that. The request pauses while the disk is behind.
 * @template T
 * @param {IncomingMessage} request
 * @param {import('../types.js').Intake<T>} intake
 * @returns {Promise<T>}
 */
export async function pour(request, intake) {
  const { promise: over, resolve: stop } = /** @type {PromiseWithResolvers<void>} */ (Promise.withResolvers())
  /** @type {Promise<void> | undefined} Set while a chunk waits for room. */
  let waiting
  let intact = true
  let [bytes, chunks] = [0, 0]
  let [idle, idlesInARow] = [0, 0]
  /** Whether the event loop has run out of work before each of the last calls. */
  function isSenderSlow() {
    idlesInARow = idle < (idle = performance.nodeTiming.idleTime) ? idlesInARow + 1 : 0
    return idlesInARow > 0 && idlesInARow % SLOW_AFTER_IDLES === 0
  }

  /**
   * Runs for every chunk, so it allocates nothing unless it has to wait.
   * @param {Buffer} chunk
   * @param {number} done
   */
  function take(chunk, done = 0) {
    try {
      const count = intake.write(done === 0 ? chunk : chunk.subarray(done))
      if (count < 0) return fail()
      if (done + count < chunk.length) return pauseUntil(intake.room(), () => take(chunk, done + count))
      // Waking for each small read costs more than the bytes do. When the sender is the slower side, let them gather.
      const isDue = GATHERS && (bytes += chunk.length) > GATHER_AFTER && ++chunks % GATHER_EVERY === 0
      if (isDue && isSenderSlow()) pauseUntil(sleep(GATHER_MS))
      // Node reads up to 2 MiB from each socket before it turns to anything else.
      else if (pouring > CROWD) pauseUntil(nextTurn())
      if (request.listenerCount('data') === 1) free(chunk)
    } catch {
      // Thrown from an event listener, it would end dsh. `end` reports the upload as cut off.
      fail()
    }
  }
  /**
   * @param {Promise<void>} ready
   * @param {() => void} [proceed]
   */
  function pauseUntil(ready, proceed) {
    request.pause()
    waiting = ready.catch(fail).then(() => {
      waiting = undefined
      idle = performance.nodeTiming.idleTime
      if (intact) proceed?.()
      if (!waiting) request.resume()
    })
  }
  function fail() {
    intact = false
    request.off('data', take)
    stop()
  }

  if (request.destroyed) stop()
  request.on('data', take).once('end', stop).once('close', stop)
  pouring++
  await over
  pouring--
  request.off('data', take)
  while (waiting) await waiting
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
