/** Where things are, and how the dev scripts run a command. */

import { spawnSync } from 'node:child_process'
import { delimiter, dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const root = dirname(dirname(fileURLToPath(import.meta.url)))
/** Not the system's temp folder: dsh's sandbox may always write there, and it may be in memory. */
export const scratch = join(root, '.scratch')
export const dshBin = join(root, 'dev/dsh/node_modules/@deepseek-ai/dsh/lib/bin.js')
/** A PATH that finds dsh's own Node and pnpm first. */
export const PATH = [
  join(root, 'dev/runtime/node_modules/.bin'),
  join(root, 'node_modules/.bin'),
  process.env.PATH,
].join(delimiter)

/** Runs a command in the foreground, and exits as it does if it fails. */
export function run(command, args, { cwd = root, env = {} } = {}) {
  // On Windows, npm and its bins are .cmd scripts.
  const shell = process.platform === 'win32'
  const { status, error } = spawnSync(command, args, {
    cwd,
    shell,
    stdio: 'inherit',
    env: { ...process.env, PATH, ...env },
  })
  if (error) console.error(`Could not run ${command}: ${error.message}`)
  if (status !== 0) process.exit(status ?? 1)
}
