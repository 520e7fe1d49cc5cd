/** Sorts what was dropped or pasted. It must run during the event: the browser empties the data afterwards. */

import { type FolderSource, droppedFolder, isFolder } from './folders.js'

interface Picked {
  files: File[]
  folders: FolderSource[]
}

export function sort(data: DataTransfer): Picked {
  const picked: Picked = { files: [], folders: [] }
  for (const item of data.items) {
    const entry = item.webkitGetAsEntry()
    const file = item.getAsFile()
    if (entry && isFolder(entry)) picked.folders.push(droppedFolder(entry))
    else if (file) picked.files.push(file)
  }
  return picked
}
