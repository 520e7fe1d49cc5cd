import { run } from './paths.js'

run('cargo', ['fmt', '--check'])
run('cargo', ['clippy', '--all-targets', '--locked', '--', '--deny', 'warnings'])
run('oxlint', ['--deny-warnings'])
run('prettier', ['--check', '--log-level', 'warn', '.'])
run('tsc', [])
