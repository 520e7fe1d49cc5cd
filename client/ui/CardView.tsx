/** One card: a file or a folder, in any state. */

import { memo, useEffect, useState } from 'react'
import { EDITOR } from '../dsh.js'
import { usePlugin } from '../plugin.js'
import { type Row, isActive } from '../state/rows.js'
import { CancelQuestion, IconButton, TextButton } from './buttons.js'
import { copyText } from './clipboard.js'
import { FailedFiles, LeftOutNote } from './FolderNotes.js'
import { Icon, iconFor } from './icons.js'
import { percentOf, statusText } from './wording.js'

/** The button that had the focus is about to go. On a touch screen this would raise the keyboard. */
export function focusEditor() {
  if (matchMedia('(pointer: fine)').matches) document.querySelector<HTMLElement>(EDITOR)?.focus()
}

export const CardView = memo(function CardView({ row }: { row: Row }) {
  const { t, tray, cards, transfers, pickers } = usePlugin()
  const [isAsking, setAsking] = useState(false)
  const [copy, setCopy] = useState<'copied' | 'notCopied'>()
  const { card, name, state } = row
  const active = isActive(row)
  const pickAgain = () => (row.isFolder ? pickers.folder() : pickers.files())

  useEffect(() => {
    const timer = copy && setTimeout(setCopy, 1500, undefined)
    return () => clearTimeout(timer)
  }, [copy])

  function close() {
    if (active) return setAsking(true)
    focusEditor()
    if (state === 'failed') transfers.cancel(tray, [row])
    else void cards.close(tray, row)
  }

  function answer(cancel: boolean) {
    setAsking(false)
    focusEditor()
    if (cancel) transfers.cancel(tray, [row])
  }

  function erase() {
    focusEditor()
    void cards.delete(tray, row)
  }

  const status = copy ? t(copy) : statusText(t, row)
  const dot = row.isFolder ? -1 : name.search(/(?<=.)\.\w{1,8}$/)
  return (
    <li className="dfu-card" data-dfu-card data-state={card?.missing ? 'missing' : state} aria-label={name}>
      <span className="dfu-tile">
        <Icon name={row.isFolder ? 'folder' : iconFor(name)} size={18} />
      </span>
      <span className="dfu-name" title={card ? `${name}\n${card.path}` : name}>
        <bdi>{dot < 0 ? name : name.slice(0, dot)}</bdi>
        {dot >= 0 && <span>{name.slice(dot)}</span>}
      </span>
      <span className="dfu-close">
        <IconButton icon="close" label={t('remove')} hint={card && t('removeHint')} onClick={close} />
      </span>
      <div className="dfu-line">
        <span className="dfu-status" title={status} role={state === 'failed' ? 'alert' : undefined}>
          {status}
        </span>
        {state === 'interrupted' && <TextButton onClick={pickAgain}>{t('resume')}</TextButton>}
        {state === 'failed' &&
          (transfers.canRetry(row) ? (
            <TextButton onClick={() => transfers.retry(row.key)}>{t('retry')}</TextButton>
          ) : (
            <TextButton onClick={pickAgain}>{t('pickAgain')}</TextButton>
          ))}
        {card && !card.missing && (
          <>
            <IconButton
              icon={copy === 'copied' ? 'check' : 'copy'}
              label={t('copyPath')}
              onClick={() => setCopy(copyText(card.path) ? 'copied' : 'notCopied')}
            />
            <IconButton icon="trash" label={t('delete')} hint={t('deleteHint')} onClick={erase} />
          </>
        )}
      </div>
      {active && <progress className="dfu-bar" max={100} value={percentOf(row)} aria-label={name} />}
      {active && isAsking && <CancelQuestion text={t('cancelQuestion')} onAnswer={answer} />}
      <FailedFiles row={row} />
      <LeftOutNote row={row} />
    </li>
  )
})
