// A path is written as a temporary file beside it, synced, and renamed, so that it is either the old file or the new.
import { accessSync, constants, rmSync, type Stats } from 'node:fs'
import { type FileHandle, open, readlink } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { basename, dirname, isAbsolute, join, sep } from 'node:path'
import { messageOf, ParquetError } from '../support/errors.js'
import { ignore } from '../support/promises.js'
import { toPath } from './file.js'
import { realpath, replaceFile, rm, stat } from './shared-files.js'
import type { Sink } from './sink.js'
import type { CustomSource } from './source.js'

/** Leaves room for the rest within the 255 bytes of a file name. */
const MAX_NAME_LENGTH = 50
const SYNC_BYTES = 2 ** 24

const REASONS: Record<string, string> = {
  ENOENT: 'its folder does not exist',
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  EISDIR: 'it is a folder',
  EBUSY: 'another program has it open',
}

function failureAt(source: string): (cause: unknown) => never {
  return cause => {
    const { code = '' } = cause as NodeJS.ErrnoException
    const reason = `The file could not be written: ${REASONS[code] ?? messageOf(cause)}.`
    throw new ParquetError(code === 'ENOENT' ? 'NOT_FOUND' : 'IO', reason, { source, cause })
  }
}

async function writeAll(handle: FileHandle, bytes: Uint8Array): Promise<void> {
  for (let at = 0; at < bytes.length; )
    at += (await handle.write(bytes, at, Math.min(bytes.length - at, 2 ** 30))).bytesWritten
}

/** Syncs along the way, which leaves little for the last sync. The system reports a failure only once, so it is kept. */
function syncingWriter(handle: FileHandle): { write: Sink['write']; settled(): Promise<void> | undefined } {
  let [unsyncedBytes, isIdle] = [0, true]
  let syncing: Promise<void> | undefined
  return {
    async write(bytes) {
      await writeAll(handle, bytes)
      unsyncedBytes += bytes.length
      if (unsyncedBytes < SYNC_BYTES || !isIdle) return
      unsyncedBytes = 0
      isIdle = false
      syncing = handle.datasync().then(() => {
        isIdle = true
      })
      syncing.catch(ignore)
    },
    settled: () => syncing,
  }
}

/** A link stays a link, also where its file is yet to be made. */
async function followLinks(path: string): Promise<string> {
  try {
    return await realpath(path)
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error
  }
  // Not `resolve`, which would cancel ".." against a folder that is itself a link.
  const folder = await realpath(dirname(path))
  const target = await readlink(path).catch(ignore)
  return target ? followLinks(isAbsolute(target) ? target : folder + sep + target) : join(folder, basename(path))
}

/** Makes the rename last. Some systems cannot sync a folder, and the file is in place either way. */
export async function syncFolder(folder: string): Promise<void> {
  const handle = await open(folder).catch(ignore)
  await handle?.sync().catch(ignore)
  await handle?.close()
}

/** The temporary files that `process.exit()` would leave behind. */
const unfinished = new Set<string>()

function removeUnfinished(): void {
  for (const path of unfinished) {
    try {
      rmSync(path)
    } catch {
      // The others can still go.
    }
  }
}

/** Returns a function that calls this off. */
function removeOnExit(path: string): () => void {
  if (unfinished.add(path).size === 1) process.on('exit', removeUnfinished)
  return () => {
    if (unfinished.delete(path) && unfinished.size === 0) process.off('exit', removeUnfinished)
  }
}

/** Deno's `access` needs --allow-sys, and without it the asynchronous form never settles. */
async function checkWritable(path: string): Promise<void> {
  try {
    accessSync(path, constants.W_OK)
  } catch {
    // Opening settles it. It comes second because watchers take it for a write.
    await (await open(path, constants.O_WRONLY)).close()
  }
}

async function replacingSink(path: string, old: Stats | undefined): Promise<Sink> {
  const target = await followLinks(path)
  if (old) await checkWritable(target)
  // Hidden, so that engines that list the folder pass over it.
  const temporary = join(dirname(target), `.${basename(target).slice(0, MAX_NAME_LENGTH)}.${crypto.randomUUID()}.tmp`)
  const handle = await open(temporary, 'wx', old ? 0o600 : 0o666)
  const forget = removeOnExit(temporary)
  const { write, settled } = syncingWriter(handle)
  return {
    write,
    async close() {
      await settled()
      if (old) {
        // Only a privileged process may give a file away, and some file systems have no modes.
        await handle.chown(old.uid, old.gid).catch(ignore)
        await handle.chmod(old.mode & 0o777).catch(ignore)
      }
      await handle.sync()
      await handle.close()
      await replaceFile(temporary, target)
      forget()
      await syncFolder(dirname(target))
    },
    async abort() {
      await handle.close().catch(ignore)
      await rm(temporary, { force: true }).catch(ignore)
      forget()
    },
  }
}

/** A device or a pipe cannot be replaced. */
async function directSink(path: string): Promise<Sink> {
  const handle = await open(path, 'w')
  return {
    write: bytes => writeAll(handle, bytes),
    close: () => handle.close(),
    abort: () => handle.close().catch(ignore),
  }
}

export async function openFileSink(location: string | URL): Promise<Sink> {
  const name = toPath(location)
  const fail = failureAt(name)
  if (name.endsWith('/') || name.endsWith(sep)) fail({ code: 'EISDIR' })
  // A colon would put the bytes into a hidden stream of another file.
  if (process.platform === 'win32' && /[<>:"|?*]/.test(basename(name)))
    throw new ParquetError('INVALID_ARGUMENT', 'On Windows, the name of a file cannot have any of < > : " | ? *.', {
      source: name,
    })
  const old = await stat(name).catch(error => (error.code === 'ENOENT' ? undefined : fail(error)))
  const sink = await (old && !old.isFile() ? directSink(name) : replacingSink(name, old)).catch(fail)
  return {
    name,
    keepsNoBytes: true,
    write: bytes => sink.write(bytes).catch(fail),
    close: () => sink.close().catch(fail),
    abort: sink.abort,
  }
}

export async function writeTextFile(path: string, text: string): Promise<void> {
  const sink = await openFileSink(path)
  try {
    await sink.write(new TextEncoder().encode(text))
    await sink.close()
  } catch (error) {
    await sink.abort(error as Error)
    throw error
  }
}

/** Written once, then read. It has no name from the start, so that nothing is left however the process ends. */
export interface ScratchFile extends CustomSource {
  sink: Sink
  close(): Promise<void>
}

export async function openScratchFile(folder = tmpdir()): Promise<ScratchFile> {
  const path = join(folder, `marquetry-${crypto.randomUUID()}.tmp`)
  const fail = failureAt(path)
  const handle = await open(path, 'wx+', 0o600).catch(fail)
  await rm(path)
  const file: ScratchFile = {
    byteLength: 0,
    sink: {
      async write(bytes) {
        await writeAll(handle, bytes).catch(fail)
        file.byteLength += bytes.length
      },
      close: async () => {},
      abort: async () => {},
    },
    async slice(start, end) {
      const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(end - start), 0, end - start, start)
      return buffer.subarray(0, bytesRead)
    },
    close: () => handle.close(),
  }
  return file
}
