/** What the two slots share. */

import { createContext, useContext } from 'react'
import type { Context, Translate } from './dsh.js'
import type { Pickers } from './pick/pickers.js'
import type { Cards } from './state/cards.js'
import type { Transfers } from './state/transfers.js'
import type { Tray } from './state/tray.js'

export interface Plugin {
  ctx: Context
  cards: Cards
  transfers: Transfers
  pickers: Pickers
  tray: Tray
  t: Translate
}

export const PluginContext = createContext<Plugin | undefined>(undefined)

export function usePlugin(): Plugin {
  const plugin = useContext(PluginContext)
  if (!plugin) throw new Error('rendered outside a slot of this plugin')
  return plugin
}
