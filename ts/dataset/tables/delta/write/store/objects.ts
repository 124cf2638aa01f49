import type { Sink } from '../../../../../io/sink.js'

export interface StoredObject {
  path: string
  byteLength: number
  /** In milliseconds since 1970. */
  modified: number
}

/** What a writer needs of a table's folder or prefix. Paths start there. A file appears whole or not at all. */
export interface ObjectStore {
  /** Whether a write that has failed may still take effect. */
  readonly isRemote: boolean
  /** Throws if `putIfAbsent` could overwrite a file. */
  checkExclusive(signal: AbortSignal | undefined): Promise<void>
  create(path: string): Promise<Sink>
  /** False if the name is taken, or contested. An earlier try of this very call may be what took it. */
  putIfAbsent(path: string, text: string): Promise<boolean>
  /** Also removes the folders that this leaves empty. A file that is absent is no error. */
  remove(path: string): Promise<void>
  /** The files at any depth, hidden ones too, except in the folders that `isEntered` turns down. Links are left out. */
  list(isEntered: (folder: string) => boolean, signal: AbortSignal | undefined): AsyncIterable<StoredObject>
}

export async function put(objects: ObjectStore, path: string, content: Uint8Array | string): Promise<void> {
  const sink = await objects.create(path)
  try {
    await sink.write(typeof content === 'string' ? new TextEncoder().encode(content) : content)
    await sink.close()
  } catch (error) {
    await sink.abort(error as Error)
    throw error
  }
}
