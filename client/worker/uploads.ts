/** The host's unfinished uploads. It is the only record of them, so a reload or another browser can carry on. */

import type { Card, Upload } from '../../lib/types.js'
import { ignoreNotFound } from '../http.js'
import { link } from './link.js'

/** Uploads that a transfer of this Worker is using. */
const claimed = new Set<string>()
let listed: Upload[] = []

/** Chosen here, because browsers repeat a request whose answer was lost, and that must not make a second upload. */
export function claimNew(): string {
  const id = [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, '0')).join('')
  claimed.add(id)
  return id
}

/** Whether the last listing held an upload that a pick might resume. */
export const mayResume = () => listed.some((upload) => !claimed.has(upload.id))

export const release = (id: string) => void claimed.delete(id)

export async function claimUnfinished(session: string, matches: (upload: Upload) => boolean, signal: AbortSignal) {
  const { uploads, direct } = await link.call<{ uploads: Upload[]; direct: boolean }>(
    'GET',
    'uploads',
    { session },
    { signal },
  )
  link.isDirect ??= direct
  listed = uploads
  const found = uploads.find((upload) => !claimed.has(upload.id) && matches(upload))
  if (found) claimed.add(found.id)
  return found?.id
}

/** Also cuts off any request that is still writing it. `undefined` if the host no longer has it. */
export function progressOf(id: string, signal?: AbortSignal): Promise<Upload | undefined> {
  return link
    .call<{ upload: Upload }>('GET', 'progress', { id }, { signal })
    .then(({ upload }) => upload, ignoreNotFound)
}

/** Drops an upload, waiting for the link if need be. Gives its card if it had already finished. */
export async function discard(id: string): Promise<Card | undefined> {
  const upload = await link.persist(() => progressOf(id))
  if (upload) await link.persist(() => link.call('POST', 'abort', { id })).catch(ignoreNotFound)
  release(id)
  return upload?.card ?? undefined
}

const listings = new Map<string, Promise<Card[]>>()

/** The files of one cancelled batch all ask at once, and share a request. */
export function cardsOf(session: string): Promise<Card[]> {
  const list = async () => (await link.call<{ cards: Card[] }>('GET', 'cards', { session })).cards
  const listing = listings.get(session) ?? list().finally(() => listings.delete(session))
  listings.set(session, listing)
  return listing
}
