/** Boots real dsh with this checkout as its plugin, in a home of its own. */

import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { boot, plugin, useOfflineModel } from './dsh.js'
import { startModel } from './offline-model.js'
import { root } from './paths.js'

const model = process.env.DEEPSEEK_API_KEY ? undefined : await startModel()
// A home each, so that the offline model never stands in the real one's settings.
const home = join(root, '.dev-home', model ? 'offline' : 'online')
const workspace = join(root, '.dev-home/workspace')
mkdirSync(workspace, { recursive: true })
if (model) useOfflineModel(home)
await plugin(home, 'add', root)

const dsh = await boot(home, { model, port: process.env.PORT, onOutput: (text) => process.stdout.write(text) })
await dsh.rpc('workspace.create', { path: workspace })
console.log(`\nOpen ${dsh.url} and click the paperclip. Files go to ${join(home, 'uploads')}.`)
if (model) console.log('DEEPSEEK_API_KEY is not set, so an offline model replies with what it is given.')

for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => dsh.stop())
const [code] = await dsh.exited
process.exit(code ?? 1)
