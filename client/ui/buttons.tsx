import type { ReactNode } from 'react'
import { usePlugin } from '../plugin.js'
import { Icon, type IconName } from './icons.js'

export const TextButton = ({ onClick, children }: { onClick(): void; children: ReactNode }) => (
  <button type="button" className="dfu-text-button" onClick={() => onClick()}>
    {children}
  </button>
)

export const IconButton = (props: { icon: IconName; label: string; hint?: string; onClick(): void }) => (
  <button
    type="button"
    className="dfu-icon-button"
    data-icon={props.icon}
    aria-label={props.label}
    title={props.hint ?? props.label}
    onClick={() => props.onClick()}
  >
    <Icon name={props.icon} />
  </button>
)

/** The safe answer takes the focus, so a second Enter loses nothing. */
export function CancelQuestion({ text, onAnswer }: { text: string; onAnswer(cancel: boolean): void }) {
  const { t } = usePlugin()
  return (
    <div
      className="dfu-question"
      role="alertdialog"
      aria-label={text}
      onKeyDown={(event) => event.key === 'Escape' && onAnswer(false)}
    >
      <span>{text}</span>
      <button type="button" className="dfu-text-button" data-danger onClick={() => onAnswer(true)}>
        {t('cancelUpload')}
      </button>
      <button type="button" className="dfu-text-button" autoFocus onClick={() => onAnswer(false)}>
        {t('keepUploading')}
      </button>
    </div>
  )
}
