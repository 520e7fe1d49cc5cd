/** As a program: `writer.js DIR LABEL COUNT` stores COUNT files under one name, and prints each card once it is saved. */

import { writeSync } from 'node:fs'
import { openStore } from '../../lib/native.js'

export async function add(store, name, text) {
  const intake = await store.receive({ session: 's' }, name)
  intake.write(Buffer.from(text))
  return (await intake.end(true))[0]
}

if (import.meta.main) {
  const [dir, label, count] = process.argv.slice(2)
  const store = await openStore(dir)
  for (let n = 0; n < count; n++) writeSync(1, `${JSON.stringify(await add(store, 'a.txt', `${label} ${n}`))}\n`)
  await store.close()
}
