/** Runs every test, or only the JavaScript test files given as arguments. */

import { chromiumPath, nginxPath } from './programs.js'
import { run } from './paths.js'

const files = process.argv.slice(2)
const env = { CHROMIUM: await chromiumPath(), NGINX: nginxPath() }
if (files.length === 0) run('cargo', ['test', '--locked'])
// One file at a time: each boots its own dsh, and most a browser.
const options = ['--test', '--test-concurrency=1', '--test-timeout=600000', '--test-reporter=spec']
run('node', [...options, ...(files.length > 0 ? files : ['__test__/**/*.test.js'])], { env })
