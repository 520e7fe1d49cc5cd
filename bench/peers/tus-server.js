/** `@tus/server`: at /tus with its file store, and at /tus-discard with a store that keeps nothing. */

import { finished } from 'node:stream/promises'
import { FileStore } from '@tus/file-store'
import { Server } from '@tus/server'
import { listen } from './listen.js'

class DiscardingStore extends FileStore {
  async write(stream, _id, offset) {
    await finished(stream.on('data', (chunk) => (offset += chunk.length)))
    return offset
  }
}

const directory = process.argv[2]
const storing = new Server({ path: '/tus', datastore: new FileStore({ directory }) })
const discarding = new Server({ path: '/tus-discard', datastore: new DiscardingStore({ directory }) })
listen((request, response) => (request.url.startsWith('/tus-discard') ? discarding : storing).handle(request, response))
