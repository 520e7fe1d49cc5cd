/** The JSON routes. docs/http.md describes each. */

import { UploadError } from '../errors.js'
import { pour } from './pour.js'
import { bodyLength, byteCount, isDirect, readJsonText } from './request.js'

/** @import { Call } from './router.js' */

/** @param {Call} call */
const session = ({ sessions, query }) => sessions.require(query.get('session'))

/** @param {Call} call */
const destination = async (call) => ({ session: await session(call), into: call.query.get('into') ?? undefined })

/**
 * @param {Call} call
 * @param {string} name
 */
function required({ query }, name) {
  const value = query.get(name)
  if (value === null)
    throw new UploadError(name === 'name' ? 'INVALID_NAME' : 'INVALID_REQUEST', `no ${name} was given`)
  return value
}

/** @param {Call} call */
const size = (call) => byteCount('size', required(call, 'size')) ?? 0

/**
 * A sweep follows every upload and every delete.
 * @param {(call: Call) => Promise<object | undefined>} handle
 */
const thenSweep = (handle) => (/** @type {Call} */ call) => handle(call).finally(() => call.storage.sweep())

/** @param {import('../types.js').Settings} settings */
const config = ({ ttl, replaceOfficial, problem }) => ({ ttl, replaceOfficial, problem })

/** @type {Record<string, (call: Call) => Promise<object | undefined>>} */
export const routes = {
  'POST /upload': thenSweep(async (call) => {
    const { store, request } = call
    const intake = await store.receive(await destination(call), required(call, 'name'), bodyLength(request))
    return (await pour(request, intake))[0]
  }),

  'POST /batch': thenSweep(async (call) => {
    const { store, request, query } = call
    const intake = await store.receiveBatch(await destination(call), {
      contentType: request.headers['content-type'] ?? '',
      percentEncoded: query.get('encoding') === 'percent',
      length: bodyLength(request),
      folder: query.get('folder') ?? undefined,
    })
    return { cards: await pour(request, intake) }
  }),

  'GET /known': async (call) => {
    await session(call)
    return { known: await call.store.hasSize(size(call)) }
  },

  'POST /known': thenSweep(async (call) => {
    const to = await destination(call)
    const cards = await call.store.addKnown(
      to,
      required(call, 'name'),
      required(call, 'sha256').toLowerCase(),
      size(call),
    )
    return { known: cards !== null, cards: cards ?? [] }
  }),

  'POST /folder': async (call) => {
    const total = byteCount('size', call.query.get('size')) ?? 0
    const [owner, chosen] = [await session(call), call.query.get('id') ?? undefined]
    const begin = () => call.store.beginFolder(owner, required(call, 'name'), total, chosen)
    return { upload: await call.writers.takeOver(chosen, call.request, begin) }
  },

  'GET /folder': async (call) => ({ members: await call.store.members(required(call, 'id')) }),

  'POST /folder/drop': async (call) => {
    await call.store.dropMembers(required(call, 'id'), await readJsonText(call.request))
  },

  'POST /folder/commit': thenSweep(async (call) => {
    const [id, manifest] = [required(call, 'id'), await readJsonText(call.request)]
    return call.writers.takeOver(id, call.request, () => call.store.commitFolder(id, manifest))
  }),

  'GET /progress': async (call) => {
    const id = required(call, 'id')
    return { upload: await call.writers.takeOver(id, call.request, () => call.store.upload(id)) }
  },

  'POST /abort': async (call) => {
    const id = required(call, 'id')
    await call.writers.takeOver(id, call.request, () => call.store.abortUpload(id))
  },

  'GET /uploads': async (call) => ({
    uploads: await call.store.uploads(await session(call)),
    direct: isDirect(call.request),
  }),

  'GET /cards': async (call) => ({ cards: await call.store.cards(await session(call)) }),

  'POST /remove': async (call) => {
    await call.store.remove(await session(call), required(call, 'id'))
  },

  'POST /remove-all': async (call) => {
    await call.store.removeAll(await session(call))
  },

  'POST /delete': thenSweep(async (call) => {
    // On a full disk this fails, and the delete must still go ahead.
    await call.storage.syncArchived().catch((error) => call.storage.warnOnce(error))
    return { removed: await call.store.delete(await session(call), required(call, 'id')) }
  }),

  'POST /take-back': async (call) => {
    await call.store.takeBack(await session(call), required(call, 'id'))
  },

  'POST /move': async (call) => {
    await call.store.moveSession(await session(call), await call.sessions.require(call.query.get('to')))
  },

  'GET /config': async ({ storage }) => config(await storage.settings()),

  'POST /config': async ({ storage, request }) => config(await storage.settings(await readJsonText(request))),
}
