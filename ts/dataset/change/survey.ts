// What a change has to know of the files that are there: their schemas and partitions. A record of which files share a
// schema spares it all footers but one for each schema. docs/contributing/stored-formats.md describes the format.

import type { Field } from '../../format/fields.js'
import type { Footer } from '../../format/footer.js'
import { limitConcurrency } from '../../support/concurrency.js'
import type { ParquetError } from '../../support/errors.js'
import { ignore, settleAll } from '../../support/promises.js'
import { hashOf } from '../journal/hash.js'
import { inOrder } from '../list/discover.js'
import { MARK_FOLDER, RECORD_FILE, type Store, type StoredFile, type Transaction } from '../list/store.js'
import { type FooterLoader, type Input, inputOf } from './inputs.js'

const RECORD_FORMAT = 1
const NOT_PARQUET = -1
const CONCURRENT_FILES = 32
/** Such a name is never given to another file. Under one like `part-0.parquet`, a writer may put other content. */
const UNIQUE_NAME = /[\da-f]{12}[^/]*$/

/** The number of a schema, and the position of a file that has it among those of its folder. */
type Example = [schema: number, position: number]
/** By a hash of the names of a folder's files: an example of each schema, and each file that is no Parquet. */
type SchemaRecord = Record<string, Example[]>

export interface KnownSchema {
  /** Of a file that has it. */
  name: string
  fields: Field[]
  footer?: Footer
}

interface Folder {
  /** All of them, in order. */
  files: StoredFile[]
  /** The first file of each schema, and with no schema each that is no Parquet. */
  examples: Map<string, KnownSchema | undefined>
  /** False if a footer could not be read, as when another program is still writing it. */
  isComplete: boolean
}

export interface Survey {
  /** Without those that are known to be no Parquet. */
  files: StoredFile[]
  schemas: KnownSchema[]
  /** Keeps what was learnt, for a dataset that also has `added`. A failure costs only time, so it is passed over. */
  record(transaction: Transaction, added: { path: string; fields: Field[] }[]): Promise<void>
}

export const folderPart = (path: string): string => path.slice(0, path.lastIndexOf('/') + 1)

function byFolder<File extends { path: string }>(files: File[]): Map<string, File[]> {
  const folders = new Map<string, File[]>()
  for (const file of files)
    if (!folders.get(folderPart(file.path))?.push(file)) folders.set(folderPart(file.path), [file])
  return folders
}

/** `hashes` are those of the dataset's folders. */
async function readRecord(store: Store, hashes: string[], signal: AbortSignal | undefined): Promise<SchemaRecord> {
  const text = await store.readText(RECORD_FILE, signal)
  if (text === '' && hashes.length === 1) {
    const mark = await store.readText(`${MARK_FOLDER}/${hashes[0]}`, signal)
    return mark === undefined ? {} : { [hashes[0]]: [[0, 0]] }
  }
  try {
    const { format, folders } = JSON.parse(text ?? '{}')
    const isSound = Object.values<Example[]>(folders).every(examples =>
      examples.every(pair => pair.every(Number.isInteger)),
    )
    return format === RECORD_FORMAT && isSound ? folders : {}
  } catch {
    return {}
  }
}

/**
 * Polars refuses a folder in which any file but an empty one is not Parquet. So for files of one schema without partitions the record
 * is empty, and the name of a mark says all that it would hold.
 */
async function writeRecord(transaction: Transaction, record: SchemaRecord, isFlat: boolean): Promise<void> {
  const [[hash, examples] = []] = Object.entries(record)
  const isUniform = isFlat && hash && examples?.length === 1 && examples[0][0] !== NOT_PARQUET
  if (isUniform) await transaction.writeMark(hash)
  await transaction.writeText(RECORD_FILE, isUniform ? '' : JSON.stringify({ format: RECORD_FORMAT, folders: record }))
}

export class Surveyor {
  readonly #store: Store
  readonly #load: FooterLoader
  readonly #signal: AbortSignal | undefined
  readonly #inSlot = limitConcurrency(CONCURRENT_FILES)
  readonly #schemas = new Map<string, KnownSchema>()
  readonly #folders = new Map<string, Folder>()

  constructor(store: Store, load: FooterLoader, signal: AbortSignal | undefined) {
    this.#store = store
    this.#load = load
    this.#signal = signal
  }

  async survey(files: StoredFile[]): Promise<Survey> {
    const groups = [...byFolder(inOrder(files)).values()]
    const hashes = await settleAll(groups.map(own => this.#hashOf(own)))
    const record = files.length > 0 ? await readRecord(this.#store, hashes, this.#signal) : {}
    const recorded = new Map<number, Promise<KnownSchema | undefined>>()
    const surveying = groups.map(async (own, index) => {
      const hash = hashes[index]
      const folder =
        this.#folders.get(hash) ?? (await this.#byRecord(own, record[hash], recorded)) ?? (await this.#byFooters(own))
      if (folder.isComplete) this.#folders.set(hash, folder)
      return { ...folder, files: own }
    })
    const folders = await settleAll(surveying)
    return {
      files: folders.flatMap(({ files, examples }) =>
        files.filter(({ path }) => !examples.has(path) || examples.get(path)),
      ),
      schemas: [...new Set(folders.flatMap(({ examples }) => [...examples.values()]))].filter(schema => !!schema),
      record: (transaction, added) => this.#record(transaction, folders, added).catch(ignore),
    }
  }

  async #hashOf(files: { path: string }[]): Promise<string> {
    const versionOf = (path: string) =>
      UNIQUE_NAME.test(path) ? undefined : this.#inSlot(async () => this.#store.versionOf(path))
    const versions = await settleAll(files.map(({ path }) => versionOf(path)))
    return hashOf(files.map(({ path }, index) => `${path}\0${versions[index]}`).join('\0'))
  }

  #known(name: string, fields: Field[], footer?: Footer): KnownSchema {
    const key = JSON.stringify(fields)
    if (!this.#schemas.has(key)) this.#schemas.set(key, { name, fields, footer })
    return this.#schemas.get(key) as KnownSchema
  }

  /** Null for a file that is no Parquet, and undefined for one that is damaged, unfinished or gone. */
  async #schemaOf(file: StoredFile): Promise<KnownSchema | null | undefined> {
    try {
      const input: Input | undefined = await this.#inSlot(() => this.#load(inputOf(file)))
      return input ? this.#known(input.name, input.file.footer.schema.fields, input.file.footer) : null
    } catch (error) {
      if (['TRUNCATED', 'CORRUPT_METADATA', 'SOURCE_CHANGED'].includes((error as ParquetError).code)) return undefined
      throw error
    }
  }

  async #byRecord(
    files: StoredFile[],
    stated: Example[] | undefined,
    recorded: Map<number, Promise<KnownSchema | undefined>>,
  ): Promise<Folder | undefined> {
    if (!stated?.every(([, position]) => files[position])) return undefined
    const examples: Folder['examples'] = new Map()
    for (const [number, position] of stated) {
      if (number !== NOT_PARQUET && !recorded.has(number))
        recorded.set(
          number,
          this.#schemaOf(files[position]).then(schema => schema ?? undefined),
        )
      const schema = await recorded.get(number)
      if (!schema && number !== NOT_PARQUET) return undefined
      examples.set(files[position].path, schema)
    }
    return { files, examples, isComplete: true }
  }

  async #byFooters(files: StoredFile[]): Promise<Folder> {
    const schemas = await settleAll(files.map(file => this.#schemaOf(file)))
    const seen = new Set<KnownSchema>()
    const examples: Folder['examples'] = new Map()
    for (const [position, schema] of schemas.entries()) {
      if (schema === null || (schema && !seen.has(schema))) examples.set(files[position].path, schema ?? undefined)
      if (schema) seen.add(schema)
    }
    return { files, examples, isComplete: !schemas.includes(undefined) }
  }

  async #record(transaction: Transaction, old: Folder[], added: { path: string; fields: Field[] }[]): Promise<void> {
    const folders = new Map(old.map(folder => [folderPart(folder.files[0].path), folder]))
    for (const [name, files] of byFolder(added)) {
      const { files: before = [], examples: known = [], isComplete = true } = folders.get(name) ?? {}
      const examples: Folder['examples'] = new Map(known)
      for (const { path, fields } of files) {
        const schema = this.#known(path, fields)
        if (![...examples.values()].includes(schema)) examples.set(path, schema)
      }
      folders.set(name, {
        files: inOrder([...before, ...files.map(({ path }) => this.#store.file(path))]),
        examples,
        isComplete,
      })
    }
    const numbers = new Map(Array.from(this.#schemas.values(), (schema, number) => [schema, number]))
    const record: SchemaRecord = {}
    for (const { files, examples, isComplete } of folders.values()) {
      if (!isComplete) continue
      record[await this.#hashOf(files)] = files.flatMap(({ path }, position): Example[] =>
        examples.has(path) ? [[numbers.get(examples.get(path) as KnownSchema) ?? NOT_PARQUET, position]] : [],
      )
    }
    await writeRecord(transaction, record, folders.size === 1 && folders.has(''))
  }
}
