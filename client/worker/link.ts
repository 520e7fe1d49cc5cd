/** What the Worker has learnt about the link: how big a request may be, how long to wait, and when to try again. */

import { Failure, type Query, type Send, isPassing, request, urlOf } from '../http.js'

const KiB = 1024
const MIN_BYTES = 16 * KiB
const MAX_BYTES = 256 * KiB * KiB
/** Far below Node's 300 s, and all that a drop can cost. */
const TARGET_MS = 5000
const STALL_MS = 20_000
const MAX_WAIT_MS = 280_000
const MAX_RETRY_DELAY_MS = 5000
/** A restarting dsh answers 404 or with its own page for a moment. A lasting odd answer is a failure. */
const MAX_ODD_ANSWERS = 8

class Link {
  base = ''
  /** The host says that nothing stands in between, and nothing has failed yet. */
  isDirect: boolean | undefined
  /** The size of the next request's body. */
  bytes = 512 * KiB
  /** Goes up whenever the host confirms bytes, which shows that the link works between its failures. */
  progressMark = 0
  /** What a proxy lets through, as far as we know. */
  ceiling = MAX_BYTES
  /** Of the last request that succeeded. */
  bytesPerMs = 0
  private growth = 16
  private stallMs = STALL_MS

  /** A request of `bytes` took `ms`. */
  succeeded(bytes: number, ms: number) {
    this.progressMark++
    this.bytesPerMs = bytes / Math.max(ms, 1)
    const fits = this.bytesPerMs * TARGET_MS
    if (ms < TARGET_MS) this.stallMs = STALL_MS
    // A short request says little, unless it was slow.
    this.resize(ms < TARGET_MS ? Math.max(this.bytes, Math.min(fits, bytes * this.growth)) : fits)
  }

  /** A request of `bytes` failed. Some proxies reset the link instead of answering 413, so that shrinks the next too. */
  failed(bytes: number, error: unknown) {
    if (!(error instanceof Failure) || bytes === 0) return
    if (error.code === 'PROXY_LIMIT') this.ceiling = Math.min(this.ceiling, bytes / 2)
    if (error.code !== 'NETWORK' && error.foreignStatus === undefined) return
    this.isDirect = false
    this.growth = 2
    this.resize(Math.min(this.bytes, bytes / 2))
  }

  /** Aborts a request that has gone silent. A dead link may otherwise take minutes to report itself. */
  watch(xhr: XMLHttpRequest, patient = false) {
    let timer: ReturnType<typeof setTimeout>
    const giveUp = () => {
      this.stallMs = Math.min(this.stallMs * 2, MAX_WAIT_MS)
      xhr.abort()
    }
    const restart = () => {
      clearTimeout(timer)
      timer = setTimeout(giveUp, patient ? MAX_WAIT_MS : this.stallMs)
    }
    restart()
    xhr.upload.addEventListener('progress', restart)
    xhr.addEventListener('progress', restart)
    xhr.addEventListener('loadend', () => clearTimeout(timer))
  }

  /** One try. A `patient` request is one that the host may work on for long. */
  call<T>(method: string, route: string, query: Query, send: Send & { patient?: boolean } = {}): Promise<T> {
    const watch = (xhr: XMLHttpRequest) => {
      this.watch(xhr, send.patient)
      send.watch?.(xhr)
    }
    return request(method, urlOf(this.base, route, query), { ...send, watch })
  }

  /** Repeats `attempt` for as long as the link or the host is merely away. */
  async persist<T>(attempt: () => Promise<T>, signal?: AbortSignal, onAway?: () => void): Promise<T> {
    for (let misses = 0, odd = 0; ; misses++) {
      signal?.throwIfAborted()
      const { progressMark, ceiling } = this
      try {
        return await attempt()
      } catch (error) {
        signal?.throwIfAborted()
        if (!(error instanceof Failure)) throw error
        if (this.progressMark !== progressMark) misses = odd = 0
        if (!isPassing(error) && (error.foreignStatus === undefined || ++odd > MAX_ODD_ANSWERS)) throw error
        if (error.code === 'PROXY_LIMIT' && this.ceiling >= MIN_BYTES && this.ceiling < ceiling) {
          odd = misses = 0
          continue
        }
        if (misses > 0) onAway?.()
        await new Promise((resolve) => setTimeout(resolve, Math.min(100 * 2 ** misses, MAX_RETRY_DELAY_MS)))
      }
    }
  }

  private resize(bytes: number) {
    // Whole blocks keep the host's writes aligned.
    const blocks = Math.min(Math.ceil(bytes / MIN_BYTES), Math.floor(this.ceiling / MIN_BYTES))
    this.bytes = Math.max(1, blocks) * MIN_BYTES
  }
}

export const link = new Link()
