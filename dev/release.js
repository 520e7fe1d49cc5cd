/** Builds the binary to commit. Linking with Zig makes it run on glibc 2.17 and later. Needs Python 3 on x64 Linux. */

import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { compile } from './build-addon.js'
import { PATH, root, run } from './paths.js'

const TARGET = 'x86_64-unknown-linux-gnu'
const tools = join(root, 'target/zig')
if (!existsSync(join(tools, 'bin/cargo-zigbuild'))) {
  run('python3', ['-m', 'venv', tools])
  run(join(tools, 'bin/pip'), ['install', '--quiet', 'ziglang==0.15.2', 'cargo-zigbuild==0.24.1'])
}
run('cargo', ['fetch', '--locked'])
compile('linux-x64-gnu', ['zigbuild', '--target', `${TARGET}.2.17`], `${TARGET}/release`, {
  PATH: join(tools, 'bin') + delimiter + PATH,
})
