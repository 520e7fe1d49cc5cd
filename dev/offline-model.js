/** A loopback stand-in for the model: it reads the first attached file with dsh's `read` tool and reports what it got. */

import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'

export const textOf = ({ content }) =>
  typeof content === 'string' ? content : (content ?? []).map((part) => part.text ?? '').join('')

/** Gives `{ text }` or `{ tool, args }`. */
export function echo({ messages }) {
  const turn = messages.slice(messages.findLastIndex((m) => m.role === 'assistant' && !m.tool_calls) + 1)
  // dsh's own context notes also have the role "user", and follow the person's message.
  const given = textOf(turn.find((m) => m.role === 'user') ?? {})
  const path = /^- "(.+?)"(?! \(folder)/m.exec(given)?.[1]
  const result = turn.findLast((m) => m.role === 'tool')
  if (path && !result) return { tool: 'read', args: { file_path: path } }
  const fenced = (text) => `~~~~text\n${text.slice(0, 2000)}\n~~~~`
  const read = result ? `\n\nReading the first file gave:\n\n${fenced(textOf(result))}` : ''
  return { text: `I am the offline model. I was given:\n\n${fenced(given)}${read}` }
}

/** `model.reply` may be replaced, and `model.requests` holds every request but those for a title. */
export async function startModel() {
  const model = { reply: echo, requests: [] }
  const server = createServer(async (request, response) => {
    const body = request.url.endsWith('/chat/completions') && (await json(request).catch(() => undefined))
    if (!body) return response.writeHead(404).end()
    const isTitle = !body.tools?.length
    if (!isTitle) model.requests.push(body)
    const { text, tool, args } = isTitle ? { text: 'Offline session' } : await model.reply(body)
    const id = `call_${model.requests.length}`
    const call = { index: 0, id, type: 'function', function: { name: tool, arguments: JSON.stringify(args) } }
    const delta = { role: 'assistant', ...(tool ? { tool_calls: [call] } : { content: text }) }
    const usage = { prompt_tokens: 1, completion_tokens: 1 }
    const events = [
      { choices: [{ index: 0, delta, finish_reason: null }] },
      { choices: [{ index: 0, delta: {}, finish_reason: tool ? 'tool_calls' : 'stop' }], usage },
    ]
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    response.end(
      [...events.map((event) => JSON.stringify(event)), '[DONE]'].map((data) => `data: ${data}\n\n`).join(''),
    )
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  model.url = `http://127.0.0.1:${server.address().port}`
  model.close = () => server.close().closeAllConnections()
  return model
}
