/** Yields a long list piece by piece, letting the page handle keys and paint in between. */
export async function* slices<T>(items: T[], size: number): AsyncGenerator<T[]> {
  for (let at = 0; at < items.length; at += size) {
    if (at > 0) await nextTask()
    yield items.slice(at, at + size)
  }
}

/** Not a timer, which a hidden tab would slow to one a second. */
function nextTask(): Promise<unknown> {
  const { port1, port2 } = new MessageChannel()
  return new Promise((resolve) => {
    port1.onmessage = resolve
    port2.postMessage(0)
  }).finally(() => port1.close())
}
