/** Lists a folder, whether it came from the picker or was dropped. */

import { Failure } from '../http.js'
import type { FolderFile } from '../protocol.js'
import { slices } from '../slices.js'
import { isLeftOut, isPrivateKey } from './left-out.js'

export interface Listing {
  files: FolderFile[]
  emptyFolders: string[]
  /** Files, and whole folders with a closing slash. */
  leftOut: string[]
}

export interface FolderSource {
  name: string
  list(everything: boolean): Promise<Listing>
}

/** The picker lists every file at once, and no empty folders. */
export function pickedFolder(picked: File[]): FolderSource {
  return {
    name: picked[0]?.webkitRelativePath.split('/')[0] ?? '',
    async list(everything) {
      const listing: Listing = { files: [], emptyFolders: [], leftOut: [] }
      const leftOut = new Set<string>()
      const parents = new Set<string>()
      const judge = async (file: File) => {
        const parts = file.webkitRelativePath.split('/').slice(1)
        const at = everything ? -1 : parts.findIndex(isLeftOut)
        return { file, parts, at: at < 0 && !everything && (await isPrivateKey(file)) ? parts.length - 1 : at }
      }
      for await (const slice of slices(picked, 100)) {
        for (const { file, parts, at } of await Promise.all(slice.map(judge))) {
          if (at < 0) listing.files.push({ path: parts.join('/'), file })
          else leftOut.add(parts.slice(0, at + 1).join('/') + (at < parts.length - 1 ? '/' : ''))
          if (at > 0) parents.add(parts.slice(0, at).join('/'))
        }
      }
      // A folder stays even if all that it holds is left out.
      return { ...listing, emptyFolders: [...parents], leftOut: [...leftOut] }
    },
  }
}

export function droppedFolder(root: FileSystemDirectoryEntry): FolderSource {
  return {
    name: root.name,
    async list(everything) {
      const listing: Listing = { files: [], emptyFolders: [], leftOut: [] }

      async function visit(folder: FileSystemDirectoryEntry, prefix: string): Promise<void> {
        const reader = folder.createReader()
        const before = listing.files.length + listing.emptyFolders.length
        // Each call gives only some of the entries, 100 in Chromium.
        for (let entries; (entries = await readEntries(reader, prefix)).length > 0;) {
          const kept = entries.filter((entry) => {
            if (everything || !isLeftOut(entry.name)) return true
            listing.leftOut.push(prefix + entry.name + (entry.isDirectory ? '/' : ''))
            return false
          })
          await Promise.all(kept.filter(isFile).map((entry) => add(entry, prefix + entry.name)))
          for (const entry of kept.filter(isFolder)) await visit(entry, `${prefix}${entry.name}/`)
        }
        const isEmpty = listing.files.length + listing.emptyFolders.length === before
        if (prefix && isEmpty) listing.emptyFolders.push(prefix.slice(0, -1))
      }

      async function add(entry: FileSystemFileEntry, path: string) {
        const file = await new Promise<File | undefined>((resolve) => entry.file(resolve, () => resolve(undefined)))
        // A broken link has no file to send, and the card lists it.
        if (!file || (!everything && (await isPrivateKey(file)))) listing.leftOut.push(path)
        else listing.files.push({ path, file })
      }

      await visit(root, '')
      return listing
    },
  }
}

function readEntries(reader: FileSystemDirectoryReader, path: string): Promise<FileSystemEntry[]> {
  return new Promise((resolve, reject) =>
    reader.readEntries(resolve, (error) =>
      reject(new Failure('FOLDER_UNREADABLE', `${path || '.'}: ${error.message}`)),
    ),
  )
}

const isFile = (entry: FileSystemEntry): entry is FileSystemFileEntry => entry.isFile
export const isFolder = (entry: FileSystemEntry): entry is FileSystemDirectoryEntry => entry.isDirectory
