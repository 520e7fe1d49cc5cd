/** The store and settings of this dsh home: opened in the background, swept on request, closed on unload. */

import { setTimeout as sleep } from 'node:timers/promises'
import { UploadError, warn } from '../errors.js'
import { SETTINGS_FILE, openStore, settingsFile } from '../native.js'

/** @import { Context } from './dsh.js' */
/** @import { Settings, SettingsFile, Store } from '../types.js' */

const MAX_WAIT_MS = 5000
const SWEEP_DELAY_MS = 20

export class Storage {
  /** @type {Store | undefined} For a call that cannot wait. */
  opened
  #ctx
  /** @type {Promise<Store> | undefined} */
  #opening
  /** @type {SettingsFile | undefined} */
  #settingsFile
  /** @type {readonly string[] | undefined} */
  #archived
  #sweeping = Promise.resolve()
  #sweepQueued = false
  #sweepDue = false
  #closed = false
  #lastWarning = ''

  /** @param {Context} ctx */
  constructor(ctx) {
    this.#ctx = ctx
    this.sweep()
    // The list of archived sessions may come up after us.
    ctx.inject(['workspaceRegistry'], () => void this.sweep())
  }

  /**
   * Opens the store again after a failure, or after the user has cleared the folder, so that neither needs a restart.
   * @param {string} [_session] One store serves them all, unlike in dynamic mode.
   * @returns {Promise<Store>}
   */
  async store(_session) {
    // An opening that is under way may have met the folder half removed. If it fails, a new one decides.
    await this.#opening?.catch(() => {})
    if (this.#closed) throw new UploadError('NOT_READY', 'the plugin is unloaded')
    const opening = (this.#opening ??= this.#open())
    const store = await opening
    if (!store.isDetached()) return store
    if (this.#opening === opening) this.#opening = this.#open(store)
    return this.store()
  }

  /**
   * For what a message waits on. It is invisible meanwhile, and Stop would discard it.
   * @template T
   * @param {Promise<T>} work
   */
  inTime(work, ms = MAX_WAIT_MS) {
    const late = sleep(ms, undefined, { ref: false }).then(() =>
      Promise.reject(new Error('the store is locked or slow')),
    )
    return Promise.race([work, late])
  }

  /** Tells the store which sessions no longer hold their files. */
  async syncArchived() {
    const store = await this.store()
    const archived = this.#ctx.get('workspaceRegistry')?.archivedSessionIds
    if (archived && archived !== this.#archived) await store.setArchived(archived)
    this.#archived = archived
  }

  /**
   * @param {string} [change] A JSON object to merge in first.
   * @returns {Promise<Settings>}
   */
  async settings(change) {
    this.#settingsFile ??= settingsFile(this.#home(SETTINGS_FILE), process.env.DSH_UPLOAD_TTL)
    const settings = await (change === undefined ? this.#settingsFile.read() : this.#settingsFile.save(change))
    if (settings.problem) this.warnOnce(`no file is swept, because ${settings.problem}`)
    return settings
  }

  /** For a sweep that follows a request. It would otherwise take its turns ahead of the answer. */
  sweepSoon() {
    if (this.#sweepDue) return
    this.#sweepDue = true
    setTimeout(() => {
      this.#sweepDue = false
      void this.sweep()
    }, SWEEP_DELAY_MS).unref()
  }

  /** Asks for a sweep. Requests made while one is queued share it. The promise never rejects. */
  sweep() {
    if (!this.#sweepQueued && !this.#closed) {
      this.#sweepQueued = true
      this.#sweeping = this.#sweeping.then(() => this.#sweepNow()).catch((error) => this.warnOnce(error))
    }
    return this.#sweeping
  }

  /** @param {unknown} problem One that would otherwise be logged for every upload or message. */
  warnOnce(problem) {
    if (String(problem) !== this.#lastWarning && !this.#closed) warn(problem)
    this.#lastWarning = String(problem)
  }

  async close() {
    this.#closed = true
    this.opened = undefined
    // A store that never opened has been reported, and has nothing to close.
    const store = await this.#opening?.catch(() => undefined)
    await store?.close().catch(warn)
  }

  async #sweepNow() {
    this.#sweepQueued = false
    await this.syncArchived()
    await (await this.store()).sweep((await this.settings()).ttlMs)
  }

  /** @param {Store} [detached] */
  async #open(detached) {
    try {
      this.opened = undefined
      // It cannot publish its index into a folder that is gone.
      await detached?.close().catch(() => {})
      this.#archived = undefined
      return (this.opened = await openStore(this.#home('uploads')))
    } catch (error) {
      this.#opening = undefined
      throw error
    }
  }

  /** @param {string} name */
  #home(name) {
    const homePath = this.#ctx.get('dshHomePath')
    if (!homePath) throw new UploadError('UNAVAILABLE', 'uploads are off: this dsh has no dshHomePath service')
    return homePath(name)
  }
}
