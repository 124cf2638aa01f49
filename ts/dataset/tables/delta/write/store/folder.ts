import { link, rmdir } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { asPrefix, fileError } from '../../../../../io/file.js'
import { openFileSink, syncFolder, writeTextFile } from '../../../../../io/file-sink.js'
import { lstat, mkdir, readdir, realpath, rm, writeFile } from '../../../../../io/shared-files.js'
import type { Sink } from '../../../../../io/sink.js'
import { throwIfAborted } from '../../../../../support/abort.js'
import { ParquetError } from '../../../../../support/errors.js'
import { ignore, settleAll } from '../../../../../support/promises.js'
import { unlessAbsent } from '../../../../journal/absent.js'
import type { ObjectStore, StoredObject } from './objects.js'

/** Another process may remove a folder for being empty just after we have made it. */
const CREATE_ATTEMPTS = 5
/** EISDIR is how Node reports the refusal of FAT and exFAT on Windows. */
const NO_HARD_LINKS = ['EPERM', 'EISDIR', 'ENOTSUP', 'EOPNOTSUPP', 'ENOSYS']

/** Unlike a rename, a link never replaces a file. */
async function linkIfAbsent(existing: string, path: string): Promise<boolean> {
  try {
    await link(existing, path)
    return true
  } catch (cause) {
    const { code = '' } = cause as NodeJS.ErrnoException
    if (code === 'EEXIST') return false
    if (!NO_HARD_LINKS.includes(code)) throw cause
    const reason = 'This file system has no hard links, without which one Delta commit could overwrite another.'
    throw new ParquetError('UNSUPPORTED', reason, { cause })
  }
}

const temporaryBeside = (path: string): string => join(dirname(path), `.${basename(path)}.${crypto.randomUUID()}.tmp`)

async function* filesBelow(
  root: string,
  folder: string,
  isEntered: (folder: string) => boolean,
  signal: AbortSignal | undefined,
): AsyncGenerator<StoredObject> {
  throwIfAborted(signal)
  const paths = ((await readdir(join(root, folder)).catch(unlessAbsent)) ?? []).map(name => folder + name)
  const all = await settleAll(paths.map(path => lstat(join(root, path)).catch(unlessAbsent)))
  for (const [index, stats] of all.entries()) {
    const path = paths[index]
    if (stats?.isFile()) yield { path, byteLength: stats.size, modified: Math.floor(stats.mtimeMs) }
    else if (stats?.isDirectory() && isEntered(path)) yield* filesBelow(root, `${path}/`, isEntered, signal)
  }
}

/** Makes the folders one by one, so that none is made behind a link that leads elsewhere, and each survives a power cut. */
async function prepareFolder(root: string, path: string): Promise<void> {
  const first = await mkdir(root, { recursive: true })
  if (first) for (let made = root; made.length >= first.length; made = dirname(made)) await syncFolder(dirname(made))
  let folder = root
  for (const step of path.split('/').slice(0, -1)) {
    const above = folder
    folder = join(above, step)
    await mkdir(folder).then(
      () => syncFolder(above),
      async error => {
        if (error.code !== 'EEXIST') throw error
        if ((await realpath(folder)).startsWith(asPrefix(await realpath(root)))) return
        throw new ParquetError('UNSUPPORTED', 'This is a link to a place outside the table.', { source: folder })
      },
    )
  }
}

export function folderObjects(root: string): ObjectStore {
  const failure = (error: unknown): Promise<never> => Promise.reject(fileError(error, root))

  async function create(path: string, attempt = 1): Promise<Sink> {
    try {
      await prepareFolder(root, path).catch(failure)
      return await openFileSink(join(root, path))
    } catch (error) {
      if ((error as ParquetError).code !== 'NOT_FOUND' || attempt === CREATE_ATTEMPTS) throw error
      return create(path, attempt + 1)
    }
  }

  return {
    isRemote: false,
    create,
    async checkExclusive() {
      await prepareFolder(root, '').catch(failure)
      const names = [0, 1].map(() => temporaryBeside(join(root, 'probe')))
      await writeFile(names[0], '')
        .then(() => linkIfAbsent(names[0], names[1]))
        .catch(failure)
        .finally(() => Promise.all(names.map(name => rm(name).catch(ignore))))
    },
    async putIfAbsent(path, text) {
      const target = join(root, path)
      const temporary = temporaryBeside(target)
      await writeTextFile(temporary, text)
      const isPut = await linkIfAbsent(temporary, target)
        .catch(failure)
        .finally(() => rm(temporary).catch(ignore))
      if (isPut) await syncFolder(dirname(target))
      return isPut
    },
    async remove(path) {
      await rm(join(root, path), { force: true }).catch(failure)
      for (let folder = dirname(path); folder !== '.'; folder = dirname(folder))
        await rmdir(join(root, folder)).catch(ignore)
    },
    async *list(isEntered, signal) {
      try {
        yield* filesBelow(root, '', isEntered, signal)
      } catch (error) {
        await failure(error)
      }
    },
  }
}
