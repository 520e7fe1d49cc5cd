import assert from 'node:assert/strict'
import { rmSync } from 'node:fs'
import { test } from 'node:test'
import { MiB, eventually, randomFile } from '../support/files.js'
import { startSuite } from '../support/suite.js'

const { host, openOverLink } = await startSuite()
const waiting = (ui) => ui.page.locator('[data-dfu-waiting]')

async function uploading(t, name) {
  const [ui, link] = await openOverLink(t, MiB)
  const path = randomFile(name, 30 * MiB)
  await ui.pick(path)
  await ui.until('uploading')
  return { ui, path, finish: () => (link.bytesPerSecond = Infinity) }
}

test('Enter waits visibly, typing goes on, and the message leaves with the file', async (t) => {
  const { ui, finish } = await uploading(t, 'enter.bin')
  await ui
    .cards()
    .getByText(/\d+% · [\d.]+ [KM]B\/s · \d+ (s|min) left/)
    .waitFor()
  await ui.send('Look')
  await waiting(ui).waitFor()
  await ui.editor.pressSequentially(' at this')
  assert.deepEqual(await host.events(ui.session, 'user/message'), [])
  finish()
  assert.match(await host.received('Look at this'), /enter\.bin/)
  await eventually(async () => (await ui.editor.inputValue()) === '')
})

test('the Send button waits too, also while another session is on screen', async (t) => {
  const { ui, finish } = await uploading(t, 'button.bin')
  await host.ask(ui.session, 'First')
  await ui.editor.fill('By button')
  await ui.button('Send message').click()
  await waiting(ui).waitFor()
  await ui.page
    .getByRole('button', { name: /^New session$/i })
    .last()
    .click()
  await ui.until(undefined, 0)
  finish()
  assert.match(await host.received('By button'), /button\.bin/)
})

test('a failed upload stops the message and keeps its text', async (t) => {
  const { ui, path } = await uploading(t, 'failing.bin')
  await ui.send('Not yet')
  await waiting(ui).waitFor()
  rmSync(path)
  await ui.page.getByText('Your message was not sent').waitFor()
  assert.equal(await ui.editor.inputValue(), 'Not yet')
  assert.deepEqual(await host.events(ui.session, 'user/message'), [])
})

test('cards and transfers follow the draft to another workspace', async (t) => {
  await host.workspace('elsewhere')
  const { ui, finish } = await uploading(t, 'moving.bin')
  await ui.pick(randomFile('saved.txt', 100))
  await ui.until('saved')
  await ui.button('Choose workspace').click()
  await ui.page.getByRole('menuitem', { name: 'elsewhere' }).click()
  await eventually(async () => (await host.cards(ui.session)).length === 0)
  finish()
  await ui.until('saved', 2)
  await ui.send('Moved')
  assert.match(await host.received('Moved'), /saved\.txt"\n.*moving\.bin/)
  assert.deepEqual([await host.cards(ui.session), await host.events(ui.session, 'user/message')], [[], []])
})

test('a card that failed earlier stops the first Send, and not the second', async (t) => {
  const { ui, path } = await uploading(t, 'failed.bin')
  rmSync(path)
  await ui.until('failed')
  await ui.send('Without it')
  await ui.page.getByText('Your message was not sent').waitFor()
  await ui.editor.press('Enter')
  assert.equal(await host.received('Without it'), 'Without it')
})
