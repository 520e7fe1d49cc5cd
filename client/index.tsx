/** The client plugin. Nothing here may throw: dsh would replace the whole page with an error. */

import { Component, type ComponentType, type ReactNode, useMemo } from 'react'
import type { Context, SlotProps } from './dsh.js'
import { en } from './locales/en.js'
import { zh } from './locales/zh.js'
import { Pickers } from './pick/pickers.js'
import { PluginContext } from './plugin.js'
import { Cards } from './state/cards.js'
import { Transfers } from './state/transfers.js'
import { AttachButton } from './ui/AttachButton.js'
import { Dock } from './ui/Dock.js'

/** `ui/styles.css`, put here by the build. */
declare const STYLES: string

const ID = 'dsh-web-file-uploader'
const report = (error: unknown) => console.error(`${ID}:`, error)

export const inject = ['slots', 'locale']

export function apply(ctx: Context) {
  try {
    const cards = new Cards()
    const shared = { ctx, cards, transfers: new Transfers(cards), pickers: new Pickers() }
    ctx.effect(() => () => shared.transfers.stop())
    ctx.effect(() => ctx.locale.register(ID, { en, zh }))
    ctx.effect(() => {
      const style = document.head.appendChild(Object.assign(document.createElement('style'), { textContent: STYLES }))
      return () => style.remove()
    })

    const fill = (name: string, order: number, View: ComponentType<SlotProps>) => {
      function Slot(props: SlotProps) {
        const { sessionId, t, useSession } = props
        const plugin = useMemo(() => ({ ...shared, tray: cards.tray(sessionId), t }), [sessionId, t])
        if (useSession((session) => Boolean(session.subagent))) return null
        return (
          <PluginContext.Provider value={plugin}>
            <View {...props} />
          </PluginContext.Provider>
        )
      }
      const Guarded = (props: SlotProps) => (
        <Boundary>
          <Slot {...props} />
        </Boundary>
      )
      ctx.slots.inject(name, () => ctx.slots.register({ name, id: ID, order, locale: ID }, Guarded))
    }
    fill('conversation.input.left', 0, AttachButton)
    // Above dsh's own panels, which are drawn as joined to the composer.
    fill('conversation.input.dock', -100, Dock)
  } catch (error) {
    report(error)
  }
}

class Boundary extends Component<{ children: ReactNode }> {
  override state = { failed: false }

  static getDerivedStateFromError = () => ({ failed: true })

  override componentDidCatch = report

  override render() {
    return this.state.failed ? null : this.props.children
  }
}
