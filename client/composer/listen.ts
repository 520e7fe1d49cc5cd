type Listeners = { [Type in keyof WindowEventMap]?: (event: WindowEventMap[Type]) => void }

/** Hears events before dsh does. Returns the function that stops listening. */
export function capture(listeners: Listeners): () => void {
  const done = new AbortController()
  for (const [type, listener] of Object.entries(listeners)) {
    window.addEventListener(type, listener as EventListener, { capture: true, signal: done.signal })
  }
  return () => done.abort()
}

/** Keeps an event from dsh and from the browser. */
export function swallow(event: Event) {
  event.preventDefault()
  event.stopImmediatePropagation()
}

export const within = (event: Event, selector: string) =>
  event.target instanceof Element ? event.target.closest(selector) : null
