import type { ByteSource, Requester } from '../../../io/source.js'

export interface FolderEntry {
  name: string
  isFolder: boolean
  /** Of a file, where the listing tells it at no cost, as on S3. */
  byteLength?: number
  /** Likewise, in milliseconds since 1970. */
  modified?: number
}

export interface SmallFile {
  bytes: Uint8Array
  /** In milliseconds since 1970, if the store tells. */
  modified: number | undefined
}

/** A folder, a prefix or a URL, and all below it. Paths start there, are unescaped, and have no `..`. */
export interface Place {
  /** By which another process can open the file. It may hold a secret. */
  locationOf(path: string): string
  open(path: string, requester: Requester, byteLength: number | undefined): Promise<ByteSource>
  /** Undefined if it is absent. `admit` is told of bytes before they are kept, and throws if they are too many. */
  read(path: string, requester: Requester, admit: (byteLength: number) => void): Promise<SmallFile | undefined>
  /** Absent where there are no listings. A folder that does not exist is empty. */
  list?(folder: string, requester: Requester, after: string): AsyncIterable<FolderEntry[]>
  /** Undefined if it is absent. */
  stat(path: string, requester: Requester): Promise<Pick<SmallFile, 'modified'> | undefined>
}
