/** dsh does not guard plugin routes, so every request passes the rules of its `/api` here. */

import { isIPv4 } from 'node:net'
import { UploadError } from '../errors.js'

/**
 * @param {import('../host/dsh.js').Context} ctx
 * @param {import('node:http').IncomingMessage} request
 */
export function guard(ctx, request) {
  const connection = ctx.get('connection')
  // Without the service we cannot know whether this dsh requires a login.
  if (!connection) throw new UploadError('NOT_READY', 'dsh is still starting')
  if (connection.requestRejection) {
    const status = connection.requestRejection(request)
    if (status === 401) throw new UploadError('UNAUTHORIZED', 'open the URL that dsh printed to sign in')
    if (status) throw new UploadError('FORBIDDEN', 'dsh does not trust the host or origin of this request')
    return
  }

  const { host = '', origin, 'sec-fetch-site': site } = request.headers
  const target = URL.parse(`http://${host}`)
  if (!target || !(isLoopback(target.hostname) || connection.trustedHosts?.some((entry) => covers(entry, target)))) {
    throw new UploadError('FORBIDDEN', 'the Host header names neither this machine nor a --trusted-host')
  }
  if (site === 'cross-site' || (origin !== undefined && URL.parse(origin)?.host !== target.host)) {
    throw new UploadError('FORBIDDEN', 'the request comes from another site')
  }
}

/** @param {string} name */
const isLoopback = (name) => name === 'localhost' || name === '[::1]' || (isIPv4(name) && name.startsWith('127.'))

/**
 * An entry without a port covers every port.
 * @param {string} entry
 * @param {URL} target
 */
function covers(entry, target) {
  const part = /:\d+$/.test(entry) ? 'host' : 'hostname'
  return URL.parse(`http://${entry}`)?.[part] === target[part]
}
