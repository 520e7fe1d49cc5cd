/** What the command prints: lines as they come or one JSON document at the end, and progress on standard error. */

import { UploadError, messageOf } from '../errors.js'

const PROGRESS_EVERY_S = 0.25

/**
 * A name may hold anything, and must not move the terminal's cursor or forge a line.
 * @param {string} text
 */
export const printable = (text) => text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, '\ufffd')

export class Output {
  #asJson
  #forcesProgress
  /** @type {NodeJS.WriteStream | undefined} */
  #stdout
  /** @type {Record<string, unknown>} */
  #document = {}
  /** @type {{ code: string, message: string, file?: string }[]} */
  #errors = []
  #progressAt = process.uptime()
  #hasProgressLine = false

  /**
   * @param {boolean} asJson
   * @param {boolean} forcesProgress
   */
  constructor(asJson, forcesProgress) {
    this.#asJson = asJson
    this.#forcesProgress = forcesProgress
  }

  /** Made on first use, which takes Node some milliseconds. */
  stdout() {
    return (this.#stdout ??= process.stdout.on('error', (error) => {
      // `| head` has seen enough, and the work goes on. Output that is lost in any other way is a failure.
      if (/** @type {NodeJS.ErrnoException} */ (error).code === 'EPIPE') return
      console.error(`dsh-uploads: ${error.message}`)
      process.exit(1)
    }))
  }

  /**
   * @param {object} fields For the JSON document.
   * @param {string} [text] In its place otherwise.
   */
  result(fields, text) {
    Object.assign(this.#document, fields)
    if (text !== undefined) this.line(text)
  }

  /** @param {string} text */
  line(text) {
    this.#clearProgress()
    if (!this.#asJson) this.stdout().write(`${text}\n`)
  }

  /**
   * @param {unknown} error
   * @param {string} [file]
   */
  fail(error, file) {
    const code = error instanceof UploadError ? error.code : 'FAILED'
    this.#errors.push({ code, message: messageOf(error), file })
    this.#clearProgress()
    if (!this.#asJson) console.error(printable(`dsh-uploads: ${file ? `${file}: ` : ''}${messageOf(error)}`))
  }

  /**
   * @param {number} done
   * @param {number} total Less than `done` when it is not known.
   */
  progress(done, total) {
    if (process.uptime() - this.#progressAt < PROGRESS_EVERY_S) return
    if (!this.#forcesProgress && !process.stderr.isTTY) return
    this.#progressAt = process.uptime()
    const share =
      total > 0 && done <= total ? ` of ${Math.round(total / 1e6)} MB, ${Math.floor((done / total) * 100)}%` : ' MB'
    this.#hasProgressLine = process.stderr.isTTY
    process.stderr.write(`${Math.round(done / 1e6)}${share}${this.#hasProgressLine ? '\x1b[K\r' : '\n'}`)
  }

  /** Gives the exit code. */
  finish() {
    this.#clearProgress()
    const ok = this.#errors.length === 0
    if (this.#asJson) this.stdout().write(`${JSON.stringify({ ok, ...this.#document, errors: this.#errors })}\n`)
    return ok ? 0 : 1
  }

  #clearProgress() {
    if (this.#hasProgressLine) process.stderr.write('\x1b[K')
    this.#hasProgressLine = false
  }
}
