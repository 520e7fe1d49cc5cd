/** Holds Send back while files are on their way. dsh's own block would also stop the typing. */

import { useEffect } from 'react'
import { COMPOSER, EDITOR, type SlotProps } from '../dsh.js'
import { usePlugin } from '../plugin.js'
import { capture, swallow, within } from './listen.js'

/** The session on screen, and whether its user is in the middle of an input method's word. */
const view = { session: '', composing: false }

const hasMenu = () => document.querySelector(`${COMPOSER} [role=listbox] [role=option]`) !== null
const textOf = (editor: Element) => (editor instanceof HTMLTextAreaElement ? editor.value : editor.textContent) ?? ''

export function useSendGate(actions: SlotProps['inputActions']) {
  const { ctx, tray } = usePlugin()
  useEffect(() => {
    let isReleasing = false
    function send(key?: KeyboardEventInit) {
      const isShown = view.session === tray.session
      if (isShown && view.composing) {
        const retry = () => setTimeout(() => tray.sendWhenSaved(() => send(key)), 50)
        return window.addEventListener('compositionend', retry, { once: true })
      }
      const editor = isShown && !hasMenu() && document.querySelector(EDITOR)
      isReleasing = true
      // Pressing the same key again keeps dsh's choice between queueing and steering.
      if (editor && key) editor.dispatchEvent(new KeyboardEvent('keydown', { ...key, bubbles: true, cancelable: true }))
      else actions.submit()
      isReleasing = false
    }
    function hold(event: Event, key?: KeyboardEventInit) {
      swallow(event)
      tray.sendWhenSaved(() => send(key))
    }

    const holds = () => !isReleasing && (tray.isBusy || tray.hasUntoldFailure)

    view.session = tray.session
    const stop = capture({
      compositionstart: () => (view.composing = true),
      compositionend: () => (view.composing = false),
      keydown(event) {
        const { key, ctrlKey, metaKey, shiftKey, isComposing, keyCode } = event
        // Safari ends a composition before its Enter, and marks that Enter with key code 229.
        if (key !== 'Enter' || shiftKey || isComposing || keyCode === 229 || !holds()) return
        const editor = within(event, EDITOR)
        if (!editor || hasMenu()) return
        if (textOf(editor).trim() || document.querySelector(`${COMPOSER} img`)) hold(event, { key, ctrlKey, metaKey })
      },
      click(event) {
        const label = within(event, `${COMPOSER} button`)?.getAttribute('aria-label')
        if (label === ctx.locale.bind('conversation')('input.send') && holds()) hold(event)
      },
    })
    return () => {
      Object.assign(view, { session: '', composing: false })
      stop()
    }
  }, [ctx, tray, actions])
}
