// What `#platform` provides. package.json points that name at node.ts or at browser.ts.
import type { Backend } from '../backend/backend.js'
import type { BackendName } from '../backend/contract.js'
import type { ScratchFile } from '../io/file-sink.js'
import type { Sink } from '../io/sink.js'
import type { ByteSource } from '../io/source.js'

/** Undefined where there is no file system; a path is then a URL relative to the page. */
export type PathOpener = ((location: string | URL) => Promise<ByteSource>) | undefined

export type FileSinkOpener = ((location: string | URL) => Promise<Sink>) | undefined

/** Writes a whole file before it returns. */
export type FileWriterNow = ((path: string, bytes: Uint8Array) => void) | undefined

/** Undefined where a sort cannot spill. */
export type ScratchOpener = ((folder: string | undefined) => Promise<ScratchFile>) | undefined

/** A quicker way than TextDecoder from UTF-8 to a string. It may decline any text, and declines all that is malformed. */
export type StringMaker = ((bytes: Uint8Array, start: number, end: number) => string | undefined) | undefined

/** Compresses a page. Rejects with a ParquetError where this runtime has no way to. */
export type Deflater = (input: Uint8Array, level: number | undefined) => Promise<Uint8Array>

/** Each rejects with the reason why its back end cannot run here. */
export type Loaders = Record<BackendName, () => Promise<Backend>>

/** For the back ends that cost a download: a check without it, which throws where the loader is sure to reject. */
export type Probes = Partial<Record<BackendName, () => void>>
