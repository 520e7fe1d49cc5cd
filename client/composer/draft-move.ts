/** Picking another workspace for a new session gives it another id. dsh carries the text over, and we the cards. */

import { useEffect } from 'react'
import { COMPOSER } from '../dsh.js'
import { usePlugin } from '../plugin.js'
import type { Tray } from '../state/tray.js'
import { capture, within } from './listen.js'

/** dsh announces no move. It is a change of session that follows a click on a menu button above a new session's composer. */
let picking: Tray | undefined

export function useDraftMove(isBlank: boolean) {
  const { tray, transfers } = usePlugin()
  useEffect(() => {
    if (picking && picking !== tray) {
      if (isBlank) void transfers.move(picking, tray)
      picking = undefined
    }
    return capture({
      click(event) {
        if (within(event, '[role=menu], [role=dialog]')) return
        const isPicker = within(event, '[data-composer-seat] [aria-haspopup=menu]') && !within(event, COMPOSER)
        picking = isBlank && isPicker ? tray : undefined
      },
    })
  }, [tray, transfers, isBlank])
}
