/** The host's unfinished uploads. It is the only record of them, so a reload or another browser can carry on. */

import type { Card, Upload } from '../../lib/types.js'
import { Failure } from '../http.js'
import { link } from './link.js'

/** Uploads that a transfer of this Worker is using. */
const claimed = new Set<string>()

export const claim = (id: string) => void claimed.add(id)
export const release = (id: string) => void claimed.delete(id)

export async function claimUnfinished(session: string, matches: (upload: Upload) => boolean, signal: AbortSignal) {
  const { uploads, direct } = await link.call<{ uploads: Upload[]; direct: boolean }>(
    'GET',
    'uploads',
    { session },
    { signal },
  )
  link.isDirect ??= direct
  const found = uploads.find((upload) => !claimed.has(upload.id) && matches(upload))
  if (found) claim(found.id)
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

export function ignoreNotFound(error: unknown): undefined {
  if (!(error instanceof Failure && error.code === 'NOT_FOUND')) throw error
  return undefined
}
