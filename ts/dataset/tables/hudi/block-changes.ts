// The contents of data blocks and delete blocks.

import { arrayReader, type Reader, unionReader } from '../../../avro/datum.js'
import { Decoder } from '../../../avro/decoder.js'
import type { Field, PrimitiveField } from '../../../format/fields.js'
import { signedBigEndian } from '../../../format/numbers.js'
import type { Requester } from '../../../io/source.js'
import { isBytes } from '../../../support/validate.js'
import { Decimal } from '../../../table/decimal.js'
import type { Row } from '../../../table/table.js'
import { NANOSECONDS_PER, Timestamp } from '../../../table/timestamp.js'
import { finderIn } from '../../schema/names.js'
import { readFiles } from '../collect.js'
import type { TableStorage } from '../storage/storage.js'
import { parseRecordSchema, structReader, valueFromAvro } from './avro-fields.js'
import { type Block, takeInt } from './log-blocks.js'
import { unsupported } from './properties.js'
import type { Change, RecordRules } from './records.js'

/** Delete blocks of earlier versions are serialized Java objects. */
const BLOCK_VERSION = 3
const WRAPPED_DECIMAL_SCALE = 15

/** What the slices of one table share. */
export interface Merging {
  storage: TableStorage
  fields: Field[]
  rules: RecordRules
  includes(time: string): boolean
}

function* avroRows({ content, schema }: Block, fields: Field[]): Generator<Row> {
  const read = structReader(parseRecordSchema(schema), fields)
  const input = new Decoder(content)
  const version = takeInt(input)
  if (version < 1 || version > BLOCK_VERSION) throw unsupported(`an Avro block of version ${version}`)
  for (let left = takeInt(input); left > 0; left--) {
    const end = takeInt(input) + input.position
    yield read(input)
    if (input.position !== end) throw new Error('a record is not as long as it states')
  }
  if (!input.isAtEnd) throw new Error('a block is longer than its records')
}

function parquetRows(
  { path, content, schema }: Block,
  { storage, fields }: Merging,
  requester: Requester,
): Promise<Iterable<Row>> {
  const findStored = finderIn(parseRecordSchema(schema).fields, fields)
  const columns = fields.map(({ name }) => name).filter(findStored)
  const files = [{ path, loadBytes: async () => content }]
  return readFiles(storage, { fields, files, matchBy: 'name' }, { columns }, requester)
}

const readNull: Reader = () => null
const readDay: Reader = input => new Timestamp(BigInt(input.int()) * NANOSECONDS_PER.day)
const readLong: Reader = input => BigInt(input.long())
const readText = unionReader([readNull, input => input.string()])

/** The branches of the union that holds an ordering value, in the order of Hudi's schema. */
const WRAPPERS: Reader[] = [
  readNull,
  input => input.boolean(),
  input => input.int(),
  readLong,
  input => input.float(),
  input => input.double(),
  input => input.bytes(),
  input => input.string(),
  readDay,
  input => {
    const bytes = input.bytes()
    return new Decimal(signedBigEndian(bytes, 0, bytes.length), WRAPPED_DECIMAL_SCALE)
  },
  readLong,
  input => new Timestamp(BigInt(input.long()) * NANOSECONDS_PER.us),
]
const readOrdering = unionReader([
  ...WRAPPERS,
  unionReader([readNull, arrayReader(unionReader([...WRAPPERS, readDay]))]),
])
const readDeletes = arrayReader(input => ({
  key: readText(input),
  folder: readText(input),
  ordering: readOrdering(input),
}))

/** As a value of the field. Undefined if it is of another kind, and so cannot be compared. */
function orderingValue(value: unknown, field: PrimitiveField): unknown {
  const isWhole = typeof value === 'bigint' || Number.isInteger(value)
  if (field.type === 'date' || field.type === 'timestamp' || field.type === 'time')
    return isWhole ? valueFromAvro(value, field) : value instanceof Timestamp ? value : undefined
  if (field.type === 'decimal') return value instanceof Decimal ? value : undefined
  if (field.type === 'binary') return isBytes(value) ? value : undefined
  if (field.type === 'string' || field.type === 'boolean') return typeof value === field.type ? value : undefined
  return isWhole || typeof value === 'number' ? value : undefined
}

function* deletes({ content }: Block, rules: RecordRules): Generator<Change> {
  const input = new Decoder(content)
  const version = takeInt(input)
  if (version !== BLOCK_VERSION) throw unsupported(`a delete block of version ${version}`)
  const fields = rules.orderingFields
  for (const { key, ordering: stated } of readDeletes(new Decoder(input.fixed(takeInt(input))))) {
    if (key === null) throw new Error('a delete has no key')
    const given = Array.isArray(stated) ? stated : [stated]
    const values = fields.map((field, index) => orderingValue(given[index], field))
    // The int 0 stands for no ordering value, as in a DELETE statement.
    const isOrdered = stated !== 0 && given.length === fields.length && !values.includes(undefined)
    for (const each of rules.keysOfDelete(key as string))
      yield { key: each, ordering: isOrdered ? values : undefined, row: undefined }
  }
}

function* upserts(rows: Iterable<Row>, isPartial: boolean, rules: RecordRules): Generator<Change> {
  for (const row of rows) yield rules.changeOf(row, isPartial)
}

export async function changesIn(block: Block, merging: Merging, requester: Requester): Promise<Iterable<Change>> {
  if (block.kind === 'delete') return deletes(block, merging.rules)
  const rows = block.kind === 'avro' ? avroRows(block, merging.fields) : await parquetRows(block, merging, requester)
  return upserts(rows, block.isPartial, merging.rules)
}
