/** Requests that fetch cannot make: any header, and a body that stops halfway. */

import { once } from 'node:events'
import { request } from 'node:http'
import { text } from 'node:stream/consumers'

/** Sends `body` and leaves the request open. */
export function begin(url, method, headers, body) {
  const open = request(url, { method, headers, agent: false })
  // The test or the host ends it on purpose.
  open.on('error', () => {})
  open.write(body)
  return open
}

export async function answerTo(open) {
  const [response] = await once(open, 'response')
  return { status: response.statusCode, headers: response.headers, body: await text(response) }
}

export const send = (url, method, headers = {}, body) =>
  answerTo(request(url, { method, headers, agent: false }).end(body))

export const tusMetadata = (fields) =>
  Object.entries(fields)
    .map(([key, value]) => `${key} ${Buffer.from(value).toString('base64')}`)
    .join(',')

export function form(files) {
  const body = new FormData()
  for (const [name, content] of Object.entries(files)) body.append('file', new Blob([content]), name)
  return body
}
