/** The `dsh-uploads` command line: its options, its help and its exit codes. */

import { join } from 'node:path'
import { builtin } from '../builtin.js'
import { UploadError, messageOf } from '../errors.js'
import { dshHome, openStore } from '../library.js'
import { isStore } from '../native.js'
import { add, list, sweep, verify } from './commands.js'
import { Output } from './output.js'

const { parseArgs } = builtin('node:util')

const HELP = `Usage: dsh-uploads COMMAND [OPTIONS]

Commands:
  add FILE...    Store files and print their paths. "-" is standard input
  list [TEXT]    List the stored files, or those with TEXT in a name
  verify         Read every stored file and check its SHA-256
  sweep          Remove files that have gone unused, and idle partial uploads
  dynamic        Print both halves of the plugin for dsh's cordis_define

Options:
  --dir DIR      The store. The default is $DSH_HOME/uploads, or ~/.dsh/uploads
  --json         Print one JSON document, also on failure
  --name NAME    add: the name for one file. Standard input is called "stdin" without it
  --session ID   add: also open cards in this dsh session
  --ttl TIME     sweep: such as 7d or 12h. Without it and --dir, the plugin's settings
                 file applies, then $DSH_UPLOAD_TTL
  --progress     Show progress also when standard error is not a terminal
  -h, --help

Exit code: 0 if all went well, 1 if anything failed or did not verify, 2 for wrong usage.
`

const OPTIONS = /** @type {const} */ ({
  dir: { type: 'string' },
  json: { type: 'boolean' },
  name: { type: 'string' },
  session: { type: 'string' },
  ttl: { type: 'string' },
  progress: { type: 'boolean' },
  help: { type: 'boolean', short: 'h' },
})

/** Each command, the options that are its own, and the fewest and most arguments that it takes. */
const COMMANDS = new Map([
  ['add', { run: add, own: ['name', 'session'], arity: [1, Infinity] }],
  ['list', { run: list, own: [], arity: [0, 1] }],
  ['verify', { run: verify, own: [], arity: [0, 0] }],
  ['sweep', { run: sweep, own: ['ttl'], arity: [0, 0] }],
])

/** @param {string} message */
const usage = (message) => new UploadError('USAGE', `${message}. See dsh-uploads --help`)

/**
 * @param {string[]} argv
 * @returns {Promise<number>} The exit code.
 */
export async function main(argv) {
  const out = new Output(argv.includes('--json'), argv.includes('--progress'))
  try {
    await run(argv, out)
    return out.finish()
  } catch (error) {
    out.fail(error)
    out.finish()
    return error instanceof UploadError && ['USAGE', 'INVALID_SETTING'].includes(error.code) ? 2 : 1
  }
}

/**
 * @param {string[]} argv
 * @param {Output} out
 */
async function run(argv, out) {
  const { values, positionals } = parse(argv)
  const [name, ...args] = positionals
  if (values.help) return out.result({ help: HELP }, HELP.trimEnd())
  if (name === 'dynamic') return (await import('./dynamic.js')).printHalves(out)
  // Not in the help, since only dynamic mode's host half calls it.
  if (name === 'bridge') return out.result(await (await import('./bridge.js')).bridge())

  const command = COMMANDS.get(name ?? '')
  if (!command) throw usage(name ? `there is no command "${name}"` : 'no command was given')
  const stray = Object.keys(values).find((key) => !['dir', 'json', 'progress', ...command.own].includes(key))
  if (stray) throw usage(`${name} does not take --${stray}`)
  const [fewest = 0, most = 0] = command.arity
  if (args.length < fewest) throw usage(`${name} needs a file, or "-" for standard input`)
  if (args.length > (values.name === undefined ? most : 1)) throw usage(`${name} was given too many arguments`)
  // An unset shell variable must not turn the working folder into a store.
  if (values.dir === '') throw usage('--dir is empty')

  const dir = values.dir ?? join(dshHome(), 'uploads')
  if (name !== 'add' && !isStore(dir)) throw new UploadError('NOT_FOUND', `there is no store in ${dir}`)
  // The store opens on another thread meanwhile.
  const [store] = await Promise.all([openStore(dir), out.stdout()])
  try {
    await command.run({ store, out, args, options: values })
  } finally {
    await store.close()
  }
}

/** @param {string[]} args */
function parse(args) {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true })
  } catch (error) {
    throw usage(messageOf(error).replace(/\.(\s.*)?$/s, ''))
  }
}
