// Writes small Hudi tables, with avsc for the contents of log blocks.
import fs from 'node:fs'
import path from 'node:path'
import avsc from 'avsc'
import { encodeParquet } from '../../ts/index.ts'

export const COLUMNS = { id: 'int', seq: 'long', text: 'string', part: 'string' }
const PARQUET_TYPES = { int: 'int32', long: 'int64' }
const KINDS = { command: 0, delete: 1, avro: 3, hfile: 4, parquet: 5 }

/** The instant time of a minute on one day. */
export const at = minute => `2026010100${String(minute).padStart(2, '0')}00000`

const record = (name, columns) => ({
  type: 'record',
  name,
  fields: Object.entries(columns).map(([name, type]) => ({ name, type })),
})
const schemaOf = columns =>
  record('Row', Object.fromEntries(Object.entries(columns).map(([name, type]) => [name, ['null', type]])))
const withKey = columns => ({ _hoodie_record_key: 'string', ...columns })
const filled = (row, columns) => ({
  ...Object.fromEntries(Object.keys(columns).map(name => [name, row[name] ?? null])),
  _hoodie_record_key: row.key === undefined ? String(row.id) : row.key,
})

const int = value => Buffer.from(value.toString(16).padStart(8, '0'), 'hex')
const long = value => Buffer.concat([int(0), int(value)])
const sized = bytes => Buffer.concat([int(bytes.length), bytes])

export function block(kind, header, content = Buffer.alloc(0)) {
  const entries = Object.entries(header).flatMap(([key, text]) => [int(Number(key)), sized(Buffer.from(text))])
  const head = [int(1), int(KINDS[kind] ?? kind), int(entries.length / 2), ...entries]
  const body = Buffer.concat([...head, long(content.length), content, int(0)])
  return Buffer.concat([Buffer.from('#HUDI#'), long(body.length + 8), body, long(body.length + 14)])
}

export function avroBlock(minute, rows, { columns = COLUMNS, header } = {}) {
  const schema = schemaOf(withKey(columns))
  const type = avsc.Type.forSchema(schema)
  const records = rows.map(row => sized(type.toBuffer(filled(row, columns))))
  const content = Buffer.concat([int(3), int(rows.length), ...records])
  return block('avro', { 0: at(minute), 2: JSON.stringify(schema), ...header }, content)
}

function parquetOf(rows, columns) {
  const fields = Object.entries(withKey(columns)).map(([name, type]) => ({
    name,
    type: PARQUET_TYPES[type] ?? type,
    nullable: true,
  }))
  return encodeParquet(
    rows.map(row => filled(row, columns)),
    { schema: { fields }, rowGroupRows: 2 },
  )
}

export const parquetBlock = async (minute, rows, { columns = COLUMNS, header } = {}) =>
  block(
    'parquet',
    { 0: at(minute), 2: JSON.stringify(schemaOf(withKey(columns))), ...header },
    await parquetOf(rows, columns),
  )

const WRAPPED = ['boolean', 'int', 'long', 'float', 'double', 'bytes', 'string', 'int', 'bytes', 'long', 'long']
const wrappers = WRAPPED.map((value, index) => record(`W${index}`, { value }))
const several = record('Several', {
  values: ['null', { type: 'array', items: ['null', ...wrappers.map(({ name }) => name)] }],
})
const DELETES = avsc.Type.forSchema(
  {
    type: 'array',
    items: record('Delete', {
      key: ['null', 'string'],
      folder: ['null', 'string'],
      ordering: ['null', ...wrappers, several],
    }),
  },
  { wrapUnions: true },
)

/** Each delete is a key and its ordering values. With none, it is as a DELETE statement writes it. */
export function deleteBlock(minute, ...deletes) {
  const wrap = value => (typeof value === 'string' ? { W6: { value } } : { W2: { value } })
  const orderingOf = values =>
    values.length > 1
      ? { Several: { values: { array: values.map(wrap) } } }
      : values.length
        ? wrap(values[0])
        : { W1: { value: 0 } }
  const list = deletes.map(([key, ...values]) => ({
    key: { string: String(key) },
    folder: null,
    ordering: orderingOf(values),
  }))
  return block('delete', { 0: at(minute) }, Buffer.concat([int(3), sized(DELETES.toBuffer(list))]))
}

export const rollbackBlock = (minute, target) => block('command', { 0: at(minute), 1: at(target), 3: '0' })

export class HudiTable {
  #written = []

  constructor(folder, version, properties = {}) {
    this.folder = folder
    this.version = version
    this.timeline = version < 8 ? '.hoodie' : '.hoodie/timeline'
    const all = {
      'table.version': version,
      'table.type': 'MERGE_ON_READ',
      'table.timeline.timezone': 'UTC',
      'table.recordkey.fields': 'id',
      'table.ordering.fields': 'seq',
      'table.create.schema': JSON.stringify(schemaOf(COLUMNS)).replaceAll(':', '\\:'),
      ...properties,
    }
    const lines = Object.entries(all).map(([key, value]) => `hoodie.${key}=${value}\n`)
    this.put('.hoodie/hoodie.properties', `#A comment\n${lines.join('')}`)
  }

  put(name, content = '') {
    const file = path.join(this.folder, name)
    fs.mkdirSync(path.dirname(file), { recursive: true })
    fs.appendFileSync(file, content)
    return file
  }

  #putData(group, nameOf, bytes) {
    const name = path.posix.join(path.posix.dirname(group), nameOf(path.posix.basename(group)))
    this.put(`${path.posix.dirname(group)}/.hoodie_partition_metadata`)
    this.#written.push({ path: name, fileSizeInBytes: bytes.length })
    return this.put(name, bytes)
  }

  /** `group` is a file id, perhaps in a folder. */
  async base(group, minute, rows, columns = COLUMNS) {
    return this.#putData(group, id => `${id}_0-1-1_${at(minute)}.parquet`, await parquetOf(rows, columns))
  }

  log(group, minute, ...blocks) {
    return this.#putData(group, id => `.${id}_${at(minute)}.log.1_0-1-1`, Buffer.concat(blocks))
  }

  /** Of the files that were written since the last instant. */
  commit(minute, { action = 'deltacommit', completed = minute, columns = COLUMNS, replaced } = {}) {
    const metadata = {
      partitionToWriteStats: { '': this.#written.splice(0) },
      partitionToReplaceFileIds: replaced,
      extraMetadata: { schema: JSON.stringify(schemaOf(columns)) },
      operationType: 'UPSERT',
    }
    const times = this.version < 8 ? at(minute) : `${at(minute)}_${at(completed)}`
    return this.put(`${this.timeline}/${times}.${action}`, JSON.stringify(metadata))
  }

  leavePending(minute, action = 'deltacommit') {
    this.#written = []
    this.put(`${this.timeline}/${at(minute)}.${action}.inflight`)
  }
}
