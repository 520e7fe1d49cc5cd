/** `npm run bench [-- row ...]`. docs/speed.md gives the method. */

import { cpus } from 'node:os'

const ROWS = ['one-request', 'tus', 'browser', 'small-files', 'known', 'big-store', 'memory']
const chosen = process.argv.length > 2 ? process.argv.slice(2) : ROWS
const unknown = chosen.find((name) => !ROWS.includes(name))
if (unknown) throw new Error(`There is no row "${unknown}". The rows are: ${ROWS.join(', ')}`)

console.log(`${cpus().length} × ${cpus()[0].model}, ${process.platform}, Node ${process.version}`)
for (const name of chosen) {
  const { title, run } = await import(`./rows/${name}.js`)
  console.log(`\n${title}`)
  await run()
}
