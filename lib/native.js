/** Loads the prebuilt addon and gives its classes their JavaScript form. */

import { createRequire } from 'node:module'
import { constants } from 'node:os'
import { fileURLToPath } from 'node:url'
import { UploadError, messageOf } from './errors.js'

/** @import { SettingsFile, Store } from './types.js' */

export const SETTINGS_FILE = 'dsh-web-file-uploader.json'

/** The folder under `npm/` for this machine. */
export function platform() {
  const name = `${process.platform}-${process.arch}`
  if (process.platform !== 'linux') return name
  // Node has this constant only when it was built for glibc. Its diagnostic report would say the same, 3 ms later.
  return `${name}-${'RTLD_DEEPBIND' in constants.dlopen ? 'gnu' : 'musl'}`
}

/**
 * @type {{
 *   Store: { open(dir: string): Promise<object>, exists(dir: string): boolean },
 *   SettingsFile: new (path: string, ttl?: string) => object,
 *   parseTtl(ttl: string): Promise<number>,
 * }}
 */
let addon

function load() {
  if (addon) return addon
  const path = fileURLToPath(new URL(`../npm/${platform()}/uploader.node`, import.meta.url))
  try {
    return (addon = createRequire(import.meta.url)(path))
  } catch (cause) {
    const missing = /** @type {NodeJS.ErrnoException} */ (cause).code === 'MODULE_NOT_FOUND'
    const problem = missing ? 'is missing' : `does not load (${messageOf(cause)})`
    const remedy =
      `To build one for ${platform()}, clone the plugin's repository, run "npm run build:addon" there (it needs Rust ` +
      'and a C compiler), and install that folder with "dsh plugin --profile web add <folder>".'
    throw new UploadError('UNAVAILABLE', `uploads are off: the native binary ${path} ${problem}. ${remedy}`, { cause })
  }
}

/**
 * Calls give JSON text, a number or another native object, and reject with `CODE: message`.
 * @param {any} native
 * @returns {any}
 */
function adapt(native) {
  /** @type {(result: unknown) => unknown} */
  const convert = (result) => {
    if (result instanceof Promise) return result.then(convert, rethrow)
    return typeof result === 'string' ? JSON.parse(result) : typeof result === 'object' ? adapt(result) : result
  }
  const methods = Object.getOwnPropertyNames(Object.getPrototypeOf(native)).filter((name) => name !== 'constructor')
  return Object.fromEntries(
    methods.map((name) => [name, (/** @type {unknown[]} */ ...args) => convert(native[name](...args))]),
  )
}

/**
 * @param {unknown} cause
 * @returns {never}
 */
function rethrow(cause) {
  const [, code = 'STORAGE_FAILED', message = messageOf(cause)] = /^([A-Z_]+): (.*)$/s.exec(messageOf(cause)) ?? []
  throw new UploadError(code, message, { cause })
}

/**
 * @param {string} dir
 * @returns {Promise<Store>}
 */
export async function openStore(dir) {
  return adapt(await load().Store.open(dir).catch(rethrow))
}

/** @param {string} dir */
export const isStore = (dir) => load().Store.exists(dir)

/**
 * @param {string} path
 * @param {string} [envTtl] Applies while the file has no `ttl`.
 * @returns {SettingsFile}
 */
export function settingsFile(path, envTtl) {
  return adapt(new (load().SettingsFile)(path, envTtl))
}

/**
 * Milliseconds, or 0 for never.
 * @param {string} ttl
 */
export const parseTtl = async (ttl) => load().parseTtl(String(ttl)).catch(rethrow)
