/** The one error class, and the one place that logs. */

export class UploadError extends Error {
  /**
   * @param {string} code Stable; routes and translations match on it.
   * @param {string} message
   * @param {ErrorOptions} [options]
   */
  constructor(code, message, options) {
    super(message, options)
    this.name = 'UploadError'
    this.code = code
  }
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error))

/**
 * dsh mounts no exporter for `ctx.logger`, so only the console reaches the user.
 * @param {unknown} problem
 */
export function warn(problem) {
  console.warn(`dsh-web-file-uploader: ${messageOf(problem)}`)
}
