/**
 * For Node's own modules on the command's way to the store. Importing `node:fs`, `node:stream` or `node:util` loads
 * all that it offers, and takes longer than storing a small file.
 */

import { createRequire } from 'node:module'

/** @type {typeof process.getBuiltinModule} Node 22 has that itself only from 22.3. */
export const builtin = createRequire(import.meta.url)
