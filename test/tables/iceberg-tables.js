// Iceberg tables made by hand, for what pyiceberg cannot write. avsc encodes the manifests.
import { mkdirSync, writeFileSync } from 'node:fs'
import avsc from 'avsc'
import { writeParquet } from '../../ts/index.ts'
import { crc32 } from '../../ts/support/crc32.ts'

/** Where the tables say that they are. So each is read as moved. */
export const LOCATION = 's3a://warehouse/db/table'
/** Above 2^53, where neighbours are one double. */
export const snapshotId = sequence => 2n ** 62n + BigInt(sequence)
export const commitTime = sequence => Date.UTC(2024, 0, sequence)

export const column = (id, name, type, more) => ({ id, name, type, required: false, ...more })
export const struct = (...fields) => ({ type: 'struct', fields })
/** A column of a Parquet file. */
export const stored = (fieldId, name, type) => ({ name, fieldId, nullable: true, ...(type.type ? type : { type }) })

const field = (id, name, type) => ({ name, type, 'field-id': id })
const optional = (id, name, type) => ({ ...field(id, name, ['null', type]), default: null })
const record = (name, fields) => ({ type: 'record', name, fields })
const byId = (id, name, type) =>
  optional(id, name, {
    type: 'array',
    items: record(`${name}_item`, [field(0, 'key', 'int'), field(0, 'value', type)]),
  })

const entrySchema = spec =>
  record('entry', [
    field(0, 'status', 'int'),
    optional(3, 'sequence_number', 'long'),
    field(
      2,
      'data_file',
      record('file', [
        field(134, 'content', 'int'),
        field(100, 'file_path', 'string'),
        field(101, 'file_format', 'string'),
        field(
          102,
          'partition',
          record(
            'tuple',
            spec.map((each, index) => optional(each['field-id'], `p${index}`, each.avro)),
          ),
        ),
        field(103, 'record_count', 'long'),
        field(104, 'file_size_in_bytes', 'long'),
        byId(110, 'null_value_counts', 'long'),
        byId(137, 'nan_value_counts', 'long'),
        byId(125, 'lower_bounds', 'bytes'),
        byId(128, 'upper_bounds', 'bytes'),
        optional(131, 'key_metadata', 'bytes'),
        optional(135, 'equality_ids', { type: 'array', items: 'int' }),
        optional(143, 'referenced_data_file', 'string'),
        optional(144, 'content_offset', 'long'),
        optional(145, 'content_size_in_bytes', 'long'),
      ]),
    ),
  ])

/** As BigQuery writes its manifests. */
function allOptional(type) {
  if (Array.isArray(type)) return allOptional(type[1])
  if (type.items) return ['null', { ...type, items: allOptional(type.items) }]
  const fields = type.fields?.map(each => ({ ...each, type: allOptional(each.type), default: null }))
  return ['null', fields ? { ...type, fields } : type]
}

const LIST_SCHEMA = record('manifest', [
  field(500, 'manifest_path', 'string'),
  field(501, 'manifest_length', 'long'),
  field(502, 'partition_spec_id', 'int'),
  field(504, 'added_data_files_count', 'int'),
  field(515, 'sequence_number', 'long'),
])

/** With a block for each value. */
function container(schema, values) {
  const [type, sync] = [avsc.Type.forSchema(schema), Buffer.alloc(16, 1)]
  const header = avsc.Type.forSchema({ type: 'map', values: 'string' }).toBuffer({
    'avro.schema': JSON.stringify(schema),
  })
  const blocks = values.flatMap(value => [
    Buffer.of(2),
    avsc.Type.forSchema('bytes').toBuffer(type.toBuffer(value)),
    sync,
  ])
  return Buffer.concat([Buffer.from('Obj\x01'), header, sync, ...blocks])
}

export const pairs = values => Object.entries(values).map(([key, value]) => ({ key: Number(key), value }))
export const bytesOf = (Type, value) => Buffer.from(Type.of(value).buffer)

export class TableBuilder {
  /** Tests change it, and then call `save`. */
  metadata
  isAllOptional = false
  #manifests = []
  #fileCount = 0
  #version = 0

  /** A field of a spec is its source's id, its transform and the Avro type of its values. */
  constructor(folder, fields, specs = [[]]) {
    this.folder = folder
    for (const name of ['data', 'metadata']) mkdirSync(`${folder}/${name}`, { recursive: true })
    const specOf = (spec, id) =>
      spec.map(([source, transform, avro], index) => ({
        'source-id': source,
        'field-id': 1000 + 10 * id + index,
        transform,
        avro,
      }))
    this.metadata = {
      'format-version': 3,
      location: LOCATION,
      schemas: [],
      'partition-specs': specs.map((spec, id) => ({ 'spec-id': id, fields: specOf(spec, id) })),
      snapshots: [],
      'snapshot-log': [],
    }
    this.evolve(fields)
  }

  evolve(fields) {
    this.metadata['current-schema-id'] = this.metadata.schemas.length
    this.metadata.schemas.push({ 'schema-id': this.metadata.schemas.length, fields })
  }

  #put(name, bytes) {
    writeFileSync(`${this.folder}/${name}`, bytes)
    return `${LOCATION}/${name}`
  }

  /** Writes a file, and gives its entry. `more` overrides that, and has the partition as an array. */
  async file(fields, rows, more) {
    const name = `data/${this.#fileCount++}.parquet`
    await writeParquet(`${this.folder}/${name}`, rows, { schema: { fields } })
    return { content: 0, file_path: `${LOCATION}/${name}`, file_format: 'PARQUET', record_count: rows.length, ...more }
  }

  equalityDeletes(ids, fields, rows, more) {
    return this.file(fields, rows, { content: 2, equality_ids: ids, ...more })
  }

  /** `targets` are pairs of an entry and a row number. */
  positionDeletes(targets, more) {
    const fields = [stored(2147483546, 'file_path', 'string'), stored(2147483545, 'pos', 'int64')]
    return this.file(
      fields,
      targets.map(([{ file_path }, pos]) => ({ file_path, pos })),
      { content: 1, ...more },
    )
  }

  /** Of a few small row numbers, which make one array container. */
  vector(target, rows) {
    const bitmap = Uint16Array.of(1, 0, 0, 0, 0, 0, 12346, 0, 1, 0, 0, rows.length - 1, 16, 0, ...rows)
    const body = Buffer.concat([Buffer.from('d1d33964', 'hex'), Buffer.from(bitmap.buffer)])
    const bigEndian = value => bytesOf(Uint32Array, value).reverse()
    const blob = Buffer.concat([bigEndian(body.length), body, bigEndian(crc32(body))])
    return {
      content: 1,
      file_path: this.#put(`data/${this.#fileCount++}.puffin`, Buffer.concat([Buffer.from('PFA1'), blob])),
      file_format: 'puffin',
      record_count: rows.length,
      referenced_data_file: target.file_path,
      content_offset: 4,
      content_size_in_bytes: blob.length,
      partition: target.partition,
    }
  }

  commit(files, specId = 0) {
    const { metadata } = this
    const sequence = metadata.snapshots.length + 1
    const entries = files.map(({ status = 1, sequence_number = null, partition = [], ...file }) => {
      const tuple = Object.fromEntries(partition.map((value, index) => [`p${index}`, value]))
      return { status, sequence_number, data_file: { file_size_in_bytes: 0, ...file, partition: tuple } }
    })
    const schema = entrySchema(metadata['partition-specs'][specId].fields)
    const bytes = container(this.isAllOptional ? allOptional(schema)[1] : schema, entries)
    this.#manifests.push({
      manifest_path: this.#put(`metadata/m${sequence}.avro`, bytes),
      manifest_length: bytes.length,
      partition_spec_id: specId,
      added_data_files_count: files.length,
      sequence_number: sequence,
    })
    const logged = { 'snapshot-id': snapshotId(sequence), 'timestamp-ms': commitTime(sequence) }
    metadata['snapshot-log'].push(logged)
    metadata.snapshots.push({
      ...logged,
      'parent-snapshot-id': metadata['current-snapshot-id'],
      'sequence-number': sequence,
      'schema-id': metadata['current-schema-id'],
      'manifest-list': this.#put(`metadata/list${sequence}.avro`, container(LIST_SCHEMA, this.#manifests)),
      summary: { operation: 'append' },
    })
    metadata['current-snapshot-id'] = snapshotId(sequence)
    return this.save()
  }

  /** Gives the table's folder. */
  save(name = `v${++this.#version}.metadata.json`, encode = text => text) {
    const text = JSON.stringify(this.metadata, (_, value) => (typeof value === 'bigint' ? `${value}n` : value))
    this.#put(`metadata/${name}`, encode(text.replace(/"(\d+)n"/g, '$1')))
    return this.folder
  }
}
