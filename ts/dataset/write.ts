import { throwIfAborted } from '../abort.js'
import { invalidArgument, ParquetError, placed } from '../errors.js'
import type { Field } from '../format/fields.js'
import { DEFAULT_LIMITS } from '../limits.js'
import { emptyStats } from '../read/stats.js'
import { sum } from '../sum.js'
import { checkWriteOptions, type WriteSummary } from '../write/options.js'
import { memberOf, openStore } from './discover.js'
import { loadMembers, type Member } from './member.js'
import { mergeSchemas } from './merge.js'
import { shareAmongFiles } from './open.js'
import { DATASET_WRITE_RULES, type DatasetWriteOptions } from './options.js'
import { readTypes, TYPES_FILE, writeTypes } from './partitions.js'
import type { Store, StoredFile } from './store.js'
import { type Staged, writeFiles } from './write-files.js'

export interface DatasetSummary extends WriteSummary {
  /** From the dataset's root. */
  files: string[]
}

export const folderPart = (path: string): string => path.slice(0, path.lastIndexOf('/') + 1)

export async function withFooters(
  files: StoredFile[],
  { signal, decryption }: Pick<DatasetWriteOptions, 'signal' | 'decryption'>,
): Promise<{ members: (Member & { path: string })[]; failures: Error[] }> {
  const members = files.map(file => ({ ...memberOf(file), path: file.path }))
  const failures = await loadMembers(
    members,
    shareAmongFiles(DEFAULT_LIMITS, new AbortController().signal, decryption),
    {
      signal,
      traffic: emptyStats(),
    },
  )
  return { members, failures }
}

const listIfThere = (store: Store, signal: AbortSignal | undefined, most?: number): Promise<StoredFile[]> =>
  store.list(signal, most).catch(error => (error.code === 'NOT_FOUND' ? [] : Promise.reject(error)))

/** One old file stands for the rest: an append that would leave the dataset unreadable is refused. Returns the keys' types. */
async function checkAgainstOld(
  store: Store,
  old: StoredFile | undefined,
  { fields, keys }: Staged,
  options: DatasetWriteOptions,
): Promise<Field[]> {
  const { members, failures } = await withFooters(old ? [old] : [], options)
  const [member, failure] = [members.at(0), failures.at(0) as ParquetError | undefined]
  if (failure?.code === 'ENCRYPTED' || failure?.code === 'DECRYPTION_FAILED') throw failure
  if (!member?.file) return keys
  const [was, is] = [member.partition.map(([key]) => key), keys.map(key => key.name)].map(
    names => `[${names.join(', ')}]`,
  )
  if (was !== is)
    throw new ParquetError(
      'SCHEMA_MISMATCH',
      `The dataset is partitioned by ${was}, and this write by ${is}. Pass the same partitionBy, or overwrite.`,
    )
  mergeSchemas([
    { name: member.name, fields: member.file.footer.schema.fields },
    { name: 'the new rows', fields },
  ])
  const recorded = readTypes(await store.readText(TYPES_FILE, options.signal), store.name) as Field[]
  // Without a record, the keys keep the types that their text gives them.
  return recorded.length === 0
    ? []
    : mergeSchemas([
        { name: TYPES_FILE, fields: recorded },
        { name: 'the new rows', fields: keys },
      ])
}

/** Only what is Parquet is replaced; other files in the folder are none of ours. */
async function replacedBy(
  { files }: Staged,
  old: StoredFile[],
  options: DatasetWriteOptions,
): Promise<{ path: string; version: string | undefined }[]> {
  const written = new Set(files.map(file => folderPart(file.path)))
  const { members, failures } = await withFooters(
    old.filter(file => options.overwrite === true || written.has(folderPart(file.path))),
    options,
  )
  const failure = failures.find(error => (error as ParquetError).code !== 'NOT_PARQUET')
  if (failure) throw failure
  return members.flatMap(({ path, file }) => (file ? [{ path, version: file.source.version }] : []))
}

export async function writeDataset(folder: string | URL, data: unknown, given?: unknown): Promise<DatasetSummary> {
  if (!(folder instanceof URL) && (typeof folder !== 'string' || folder === ''))
    throw invalidArgument('the folder', 'a path or an s3:// prefix', folder)
  const options = checkWriteOptions(given, DATASET_WRITE_RULES)
  const { overwrite = false, signal } = options
  throwIfAborted(signal)
  const store = await openStore(folder, options)
  const [sample] = await listIfThere(store, signal, 1)
  const transaction = await store.begin(overwrite !== false, signal)
  try {
    const old = overwrite ? await listIfThere(store, signal) : []
    const staged = await writeFiles(transaction, '', data, options, overwrite === true || !sample)
    const keys = await checkAgainstOld(store, overwrite === true ? undefined : sample, staged, options)
    const replaced = await replacedBy(staged, old, options)
    throwIfAborted(signal)
    if (keys.length > 0) await store.writeText(TYPES_FILE, writeTypes(keys))
    await transaction.commit(replaced)
    return {
      rows: sum(staged.files, file => file.rows),
      bytes: sum(staged.files, file => file.bytes),
      rowGroups: sum(staged.files, file => file.rowGroups),
      files: staged.files.map(file => file.path),
    }
  } catch (error) {
    throw placed(error, { source: store.name })
  } finally {
    await transaction.end()
  }
}
