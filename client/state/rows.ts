/** What one card in the dock shows. A row keeps its key from the pick until it is closed. */

import type { Card, Upload } from '../../lib/types.js'
import type { FolderSource } from '../pick/folders.js'
import type { Progress } from '../protocol.js'

export interface Row extends Omit<Progress, 'state'> {
  /** `interrupted` is an upload on the host whose file this page does not have. */
  state: Exclude<Progress['state'], 'cancelled'> | 'interrupted'
  name: string
  isFolder: boolean
  /** Bytes a second. */
  speed?: number
  sample?: { at: number; loaded: number }
  upload?: Upload
  source?: FolderSource
  /** The card that this transfer takes the place of once it is saved. */
  replaces?: number
}

let lastKey = 0
export const newKey = () => ++lastKey

export const isActive = ({ state }: Row) => state === 'reading' || state === 'uploading' || state === 'reconnecting'

export function cardRow(card: Card, key = newKey()): Row {
  const { name, size, fileCount } = card
  return { key, state: 'saved', name, isFolder: fileCount !== undefined, loaded: size, total: size, card }
}

export function uploadRow(upload: Upload, key = newKey()): Row {
  const { name, isFolder, offset, length } = upload
  return { key, state: 'interrupted', name, isFolder, loaded: offset, total: length ?? offset, upload }
}

/** Smoothed over a few seconds, since progress comes in bursts. */
export function measureSpeed(row: Row, { state, loaded }: Progress): Pick<Row, 'speed' | 'sample'> {
  const now = { at: performance.now(), loaded }
  const { sample, speed } = row
  if (state !== 'uploading') return { speed: undefined, sample: undefined }
  if (!sample || loaded < sample.loaded) return { speed, sample: now }
  if (now.at - sample.at < 500) return { speed, sample }
  const latest = ((loaded - sample.loaded) * 1000) / (now.at - sample.at)
  return { speed: speed === undefined ? latest : speed * 0.8 + latest * 0.2, sample: now }
}
