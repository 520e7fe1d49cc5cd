/** Appends the attached files to a person's message in `agent/pre-step`. A failure here never costs the message. */

import { setTimeout as sleep } from 'node:timers/promises'
import { MAX_LINES, block, hasBlock, line, listLine } from './block.js'
import { Holds, isFromPerson } from './holds.js'

/** @import { Agent, Context, Message } from './dsh.js' */
/** @import { Storage } from './storage.js' */

const MAX_WAIT_MS = 5000

/**
 * The message is invisible while it waits here, and Stop would discard it.
 * @template T
 * @param {Promise<T>} write
 */
function inTime(write) {
  const late = sleep(MAX_WAIT_MS, undefined, { ref: false }).then(() =>
    Promise.reject(new Error('the store is locked')),
  )
  return Promise.race([write, late])
}

/**
 * @param {Context} ctx
 * @param {Storage} storage
 */
export function injectAttachments(ctx, storage) {
  const holds = new Holds(ctx, storage)
  /** @type {WeakMap<Agent, { turn: number, lines: Set<string> }>} What each running turn has been told. */
  const told = new WeakMap()

  /**
   * @param {Agent} agent
   * @param {number} turn
   * @param {Message} message
   */
  async function withFiles(agent, turn, message) {
    if (!isFromPerson(agent, message) || hasBlock(message)) return message
    const session = agent.session.header.id
    const store = await storage.store()
    const attachments = await inTime(holds.settled(session).then(() => store.attachments(session, message.id))).catch(
      async (error) => {
        // A full disk or a stuck lock stops writes only, and the user still sees these cards.
        storage.warnOnce(error)
        return (await store.cards(session)).filter((card) => !card.missing)
      },
    )

    const earlier = told.get(agent)
    const known = earlier?.turn === turn ? earlier.lines : new Set()
    const fresh = attachments.map(line).filter((text) => !known.has(text))
    if (fresh.length === 0) return message
    told.set(agent, { turn, lines: new Set([...known, ...fresh]) })

    let lines = fresh
    if (fresh.length > MAX_LINES) {
      const rest = fresh.slice(MAX_LINES)
      // If the list cannot be stored, a long message is better than missing files.
      const path = await inTime(store.attachList(message.id, `${rest.join('\n')}\n`)).catch((error) =>
        storage.warnOnce(error),
      )
      if (path) lines = [...fresh.slice(0, MAX_LINES), listLine(path, rest.length)]
    }
    return { ...message, content: [...message.content, block(lines)] }
  }

  ctx.on('agent/pre-step', async ({ agent, turn }, next) => {
    const decision = await next()
    if (decision.kind !== 'enter') return decision
    const messages = []
    for (const message of decision.messages) {
      messages.push((await withFiles(agent, turn, message).catch((error) => storage.warnOnce(error))) ?? message)
    }
    return { ...decision, messages }
  })
  return holds
}
