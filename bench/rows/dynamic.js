import assert from 'node:assert/strict'
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { launch } from '../../__test__/support/browser.js'
import { halves, openDynamic } from '../../__test__/support/dynamic.js'
import { randomFile, sha256Of } from '../../__test__/support/files.js'
import { startHost } from '../../__test__/support/host.js'
import { inTurns, quiet, timed } from '../measure.js'
import { timeUntilSaved } from '../pages.js'
import { check, line } from '../report.js'

/** The limit rides along in the same plugin: slices of the same size through `host.call` into `base64 -d`. */
const withLimit = ({ host, client }) => ({
  host: `const plugin = (() => { ${host} })()
    return { ...plugin, apply(ctx) {
      plugin.apply(ctx)
      harness.handle('limit', async ({ id, stdin }) => {
        const session = ctx.get('sessions').get(id)
        const request = { command: 'base64 -d >> limit.bin', stdin, workdir: session.header.cwd }
        return (await ctx.shell.run(ctx.shell.resolve({ ...request, sandboxPolicy: ctx.sandboxPolicy.resolve({ session }) }))).exitCode
      })
    } }`,
  client: `window.dynamicHost = host\n${client}`,
})

async function sendRaw([id, file]) {
  for (let at = 0; at < file.size; at += 4 << 20) {
    const reader = new FileReader()
    reader.readAsDataURL(file.slice(at, at + (4 << 20)))
    await new Promise((resolve) => reader.addEventListener('load', resolve))
    await window.dynamicHost.call('limit', { id, stdin: reader.result.split(',')[1] })
  }
}

export async function run() {
  const [host, browser] = [await startHost({ spec: null }), await launch()]
  const ui = await openDynamic(browser, host, { ...halves, code: withLimit(halves.code) })
  const file = randomFile('file.bin', 50e6)
  const input = await ui.page.evaluateHandle(() => Object.assign(document.createElement('input'), { type: 'file' }))
  await input.setInputFiles(file)
  const picked = await input.evaluateHandle(({ files }) => files[0])
  const contender = (stored, work, clear) => async () => {
    await quiet()
    const result = await work()
    assert.equal(await sha256Of(join(ui.workspace, stored)), await sha256Of(file))
    await clear()
    return result
  }
  const result = await inTurns(5, {
    ours: contender(
      'uploads/file.bin',
      async () => {
        await timeUntilSaved(ui.page, 1)
        await ui.pick(file)
        return { seconds: await ui.page.evaluate(() => window.elapsed) }
      },
      () =>
        ui
          .button('Delete')
          .click()
          .then(() => ui.until(undefined, 0)),
    ),
    limit: contender(
      'limit.bin',
      () => timed(() => ui.page.evaluate(sendRaw, [ui.session, picked])),
      () => rmSync(join(ui.workspace, 'limit.bin')),
    ),
  })
  await browser.close()
  await host.stop()
  line('50 MB in dynamic mode; the limit is base64 into the shell', result, 50e6)
  check('of the limit', result.limit.seconds / result.ours.seconds, ['≥', 0.9])
}
