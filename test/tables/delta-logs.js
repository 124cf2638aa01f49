// Delta tables built by hand, for logs that no writer at hand produces.

import { t } from '../../ts/index.ts'
import { crc32 } from '../../ts/support/crc32.ts'

const pad = (number, digits = 20) => String(number).padStart(digits, '0')
export const logName = (version, ending = 'json') => `_delta_log/${pad(version)}.${ending}`
export const partName = (version, part, count) =>
  logName(version, `checkpoint.${pad(part, 10)}.${pad(count, 10)}.parquet`)
export const compactedName = (start, end) => logName(start, `${pad(end)}.compacted.json`)

export const lines = actions => `${actions.map(action => JSON.stringify(action)).join('\n')}\n`
export const commits = (...all) => Object.fromEntries(all.map((actions, version) => [logName(version), lines(actions)]))

export const column = (name, type, metadata = {}) => ({ name, type, nullable: true, metadata })

export const protocol = (...features) => ({
  protocol: { minReaderVersion: 3, minWriterVersion: 7, readerFeatures: features, writerFeatures: features },
})

/** `columns` is a list, or gives each name's type. */
export function metaData(columns, partitionColumns = [], configuration = {}) {
  const fields = Array.isArray(columns) ? columns : Object.entries(columns).map(entry => column(...entry))
  const schemaString = JSON.stringify({ type: 'struct', fields })
  return { metaData: { id: 'id', format: { provider: 'parquet' }, schemaString, partitionColumns, configuration } }
}

export const add = (path, { stats, ...rest } = {}) => ({
  add: {
    path,
    partitionValues: {},
    size: 1,
    stats: typeof stats === 'object' ? JSON.stringify(stats) : stats,
    ...rest,
  },
})
export const remove = (path, rest) => ({ remove: { path, ...rest } })

/** A data file with the column `id`. */
export const ids = (...values) => ({ rows: values.map(id => ({ id })), schema: { id: t.int32() } })
export const START = [protocol('deletionVectors', 'v2Checkpoint'), metaData({ id: 'integer' })]

const optional = type => ({ ...type, nullable: true })
const texts = t.map(t.string(), optional(t.string()))
const names = t.list(t.string())

export const checkpoint = (actions, addFields = { stats: optional(t.string()) }) => ({
  rows: actions,
  schema: {
    protocol: optional(
      t.struct({
        minReaderVersion: t.int32(),
        minWriterVersion: t.int32(),
        readerFeatures: names,
        writerFeatures: names,
      }),
    ),
    metaData: optional(
      t.struct({
        id: t.string(),
        format: t.struct({ provider: t.string() }),
        schemaString: t.string(),
        partitionColumns: names,
        configuration: texts,
      }),
    ),
    add: optional(t.struct({ path: t.string(), partitionValues: texts, size: t.int64(), ...addFields })),
    remove: optional(t.struct({ path: t.string() })),
    sidecar: optional(t.struct({ path: t.string() })),
  },
})

const Z85 = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#'

function z85(bytes) {
  const padded = Buffer.concat([bytes], 4 * Math.ceil(bytes.length / 4))
  const digitsAt = at => [4, 3, 2, 1, 0].map(power => Z85[Math.floor(padded.readUInt32BE(at) / 85 ** power) % 85])
  return Array.from({ length: padded.length / 4 }, (_, word) => digitsAt(4 * word).join('')).join('')
}

/** One array container. */
export const bitmapOf = rows =>
  Buffer.concat([
    Buffer.from(Uint32Array.of(1681511377, 1, 0, 0, 12346, 1, (rows.length - 1) << 16, 16).buffer),
    Buffer.from(Uint16Array.from(rows).buffer),
  ])

export function inlineVector(rows, bytes = bitmapOf(rows)) {
  return { storageType: 'i', pathOrInlineDv: z85(bytes), sizeInBytes: bytes.length, cardinality: rows.length }
}

/** The descriptor is the example of the protocol, and `path` is where it says that the file is. */
export function storedVector(rows) {
  const bitmap = bitmapOf(rows)
  const bytes = Buffer.concat([Buffer.of(1, 0, 0, 0, 0), bitmap, Buffer.alloc(4)])
  bytes.writeUInt32BE(bitmap.length, 1)
  bytes.writeUInt32BE(crc32(bitmap), bytes.length - 4)
  const place = { storageType: 'u', pathOrInlineDv: 'ab^-aqEH.-t@S}K{vb[*k^', offset: 1 }
  return {
    descriptor: { ...place, sizeInBytes: bitmap.length, cardinality: rows.length },
    path: 'ab/deletion_vector_d2c639aa-8816-431a-aaf6-d3fe2512ff61.bin',
    bytes,
  }
}
