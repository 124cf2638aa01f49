// One change to a dataset, from its start to its commit.
import { folders } from '#folders'
import type { Field, PrimitiveField } from '../../format/fields.js'
import { emptyStats } from '../../read/file/stats.js'
import { throwIfAborted } from '../../support/abort.js'
import { invalidArgument, ParquetError, placed } from '../../support/errors.js'
import { openStore } from '../list/discover.js'
import { loadMembers, type Shared } from '../list/member.js'
import { readTypes, writeTypes } from '../list/partitions.js'
import { type Removal, type Store, type StoredFile, type Transaction, TYPES_FILE } from '../list/store.js'
import type { DatasetWriteOptions } from '../options.js'
import { mergeSchemas } from '../schema/merge.js'
import { type Contents, checkLayout, checkValuesFit, columnsOf } from './contents.js'
import type { WrittenFile } from './file-series.js'
import { footerLoader, type Input, inputOf, removalOf, sharedBy } from './inputs.js'
import { isPlaceholder, placeholderName } from './names.js'
import { type Survey, Surveyor } from './survey.js'
import { type Staged, writeFiles } from './write-files.js'

export async function openForChange(
  folder: unknown,
  options: Pick<DatasetWriteOptions, 's3' | 'signal'>,
): Promise<Store> {
  // An empty path, as from a variable that is not set, would stand for the working folder.
  if (!(folder instanceof URL) && (typeof folder !== 'string' || folder === ''))
    throw invalidArgument('the folder', 'a path or an s3:// prefix', folder)
  throwIfAborted(options.signal)
  return openStore(folder, options)
}

/** For a change that writes old rows again. */
export async function checkRewritable({ name }: Store, what: string): Promise<void> {
  const refuse = (reason: string): ParquetError => new ParquetError('UNSUPPORTED', reason, { source: name })
  if (/^s3:/i.test(name))
    throw refuse(`${what} needs a folder or a Delta table: S3 cannot rename, so rows would be seen twice.`)
  if (await (await folders?.())?.kindOfPath(`${name}/_spark_metadata`))
    throw refuse("A Spark stream lists this folder's files in _spark_metadata, so Spark would not find new ones.")
}

/** A day and a time are both spelt as the timestamps that they are. */
function widerKeys(recorded: Field[], keys: PrimitiveField[]): Field[] {
  const isBesideTime = (field: Field, others: Field[]): Field =>
    (field.type === 'date' && others.find(({ name, type }) => name === field.name && type === 'timestamp')) || field
  return mergeSchemas([
    { name: TYPES_FILE, fields: recorded.map(field => isBesideTime(field, keys)) },
    { name: 'the new rows', fields: keys.map(field => isBesideTime(field, recorded)) },
  ])
}

export class Change {
  readonly store: Store
  readonly options: DatasetWriteOptions
  readonly shared: Shared
  readonly #transaction: Transaction | undefined
  readonly #surveyor: Surveyor

  private constructor(store: Store, transaction: Transaction | undefined, options: DatasetWriteOptions) {
    this.store = store
    this.#transaction = transaction
    this.options = options
    this.shared = sharedBy(options)
    this.#surveyor = new Surveyor(store, footerLoader(this.shared, options.signal), options.signal)
  }

  /** Only an exclusive change may remove files. A dry run touches nothing, so it needs no right to write. */
  static async run<Result>(
    store: Store,
    options: DatasetWriteOptions,
    kind: 'append' | 'exclusive' | 'dry',
    work: (change: Change) => Promise<Result>,
  ): Promise<Result> {
    const transaction = kind === 'dry' ? undefined : await store.begin(kind === 'exclusive', options.signal)
    try {
      return await work(new Change(store, transaction, options))
    } catch (error) {
      throw placed(error, { source: store.name })
    } finally {
      await transaction?.end()
    }
  }

  /** Not of a dry run. */
  get transaction(): Transaction {
    return this.#transaction as Transaction
  }

  /** Without the files that are no Parquet, which are none of ours to change. `isPassedOver` may spare others. */
  async loadAll(files: StoredFile[], isPassedOver = (_failure: ParquetError): boolean => false): Promise<Input[]> {
    const members = files.map(inputOf)
    const failures = await loadMembers(members, this.shared, { signal: this.options.signal, traffic: emptyStats() })
    const failure = (failures as ParquetError[]).find(error => error.code !== 'NOT_PARQUET' && !isPassedOver(error))
    if (failure) throw failure
    return members.filter((member): member is Input => !!member.file)
  }

  survey(files: StoredFile[]): Promise<Survey> {
    return this.#surveyor.survey(files)
  }

  async recordedKeys(): Promise<Field[]> {
    return readTypes(await this.store.readText(TYPES_FILE, this.options.signal), this.store.name) as Field[]
  }

  /** The types of the keys once `keys` join the `old` files. None where those have only their text to go by. */
  async keysWith(old: Contents, keys: PrimitiveField[]): Promise<Field[]> {
    if (old.files.length === 0) return keys
    const recorded = await this.recordedKeys()
    return recorded.length > 0 ? widerKeys(recorded, keys) : []
  }

  /** `old` with the files of `staged`. */
  with(old: Contents, { files, fields }: Staged): Contents {
    const schemas = files.length > 0 ? [{ name: 'the new rows', fields }] : []
    return {
      files: [...old.files, ...files.map(({ path }) => this.transaction.created(path))],
      schemas: [...old.schemas, ...schemas],
    }
  }

  /**
   * `staged` holds the new rows, and the columns to keep if no file is left. Other changes may have come first, so they
   * are checked against the dataset as it is now. Returns the files that it adds.
   */
  async commit(staged: Staged, removed: Removal[], rewritten: WrittenFile[] = []): Promise<WrittenFile[]> {
    const added = [...staged.files]
    await this.transaction.commit(async () => {
      const ours = new Set([...removed, ...staged.files].map(({ path }) => path))
      const all = await this.store.list(this.options.signal)
      const listed = all.filter(({ path }) => !ours.has(path))
      const placeholders = staged.files.length > 0 ? listed.filter(isPlaceholder) : []
      const kept = [
        ...listed.filter(file => !placeholders.includes(file)),
        ...rewritten.map(({ path }) => this.transaction.created(path)),
      ]
      const old = await this.survey(kept)
      if (old.files.length === 0 && added.length === 0) added.push(await this.#writePlaceholder(staged))
      if (added.length > 0) await this.#admit(old, staged, added)
      const inputs = await this.loadAll(placeholders)
      throwIfAborted(this.options.signal)
      // An append may have removed a placeholder meanwhile.
      const isGone = (file: Removal): boolean => isPlaceholder(file) && !all.some(({ path }) => path === file.path)
      return [...removed.filter(file => !isGone(file)), ...inputs.map(removalOf)]
    })
    return added
  }

  /** Throws if the new rows would make a column unreadable, and otherwise records their types. */
  async #admit(old: Survey, staged: Staged, added: WrittenFile[]): Promise<void> {
    checkLayout(
      old,
      staged.keys.map(key => key.name),
    )
    const keys = await this.keysWith(old, staged.keys)
    if (old.files.length > 0) {
      const all = this.with(old, staged)
      const [before, after] = [columnsOf(old, keys), columnsOf(all, keys)]
      for (const [name, clash] of after.clashes) if (!before.clashes.has(name)) throw clash
      await checkValuesFit(old.files, before.fields, after, this.shared, this.options)
      await checkValuesFit(all.files.slice(old.files.length), staged.fields, after, this.shared, this.options)
    }
    throwIfAborted(this.options.signal)
    if (keys.length > 0) await this.transaction.writeText(TYPES_FILE, writeTypes(keys))
    await old.record(
      this.transaction,
      added.map(({ path }) => ({ path, fields: staged.fields })),
    )
  }

  async #writePlaceholder({ fields, keys }: Staged): Promise<WrittenFile> {
    const { backend, encryption, signal } = this.options
    const staging = {
      transaction: this.transaction,
      names: () => placeholderName(keys.map(key => key.name)),
      keepsSchema: true,
    }
    return (await writeFiles(staging, [], { backend, encryption, signal, schema: { fields } })).files[0]
  }
}
