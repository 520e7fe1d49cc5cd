/** Preloaded into dsh: Node's 300 s limit for a request becomes 2 s. */

import http from 'node:http'
import { syncBuiltinESMExports } from 'node:module'

const { createServer } = http
http.createServer = (listener) =>
  createServer({ requestTimeout: 2000, headersTimeout: 2000, connectionsCheckingInterval: 200 }, listener).on(
    'connection',
    (socket) =>
      socket.on('error', ({ code }) => code === 'ERR_HTTP_REQUEST_TIMEOUT' && console.log('request timed out')),
  )
syncBuiltinESMExports()
