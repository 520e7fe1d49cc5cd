import { createServer } from 'node:http'

/** Serves `handle` on loopback and prints the URL. A GET gives a page for the browser rows. */
export function listen(handle) {
  const server = createServer((request, response) => {
    if (request.method !== 'GET') return handle(request, response)
    response.setHeader('content-type', 'text/html').end('<input type="file" multiple>')
  })
  server.listen(0, '127.0.0.1', () => console.log(`listening: http://127.0.0.1:${server.address().port}`))
}
