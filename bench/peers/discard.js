/** The limit: a server that throws the bytes away, and speaks just enough tus for a one-chunk upload. */

import { listen } from './listen.js'

listen((request, response) => {
  let bytes = 0
  request.on('data', ({ length, buffer }) => {
    bytes += length
    if (buffer.byteLength === length) buffer.transfer(0)
  })
  request.on('end', () => response.writeHead(201, { location: '/tus/1', 'upload-offset': bytes }).end('{"ok":true}'))
})
