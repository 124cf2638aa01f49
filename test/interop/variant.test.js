import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { Decimal, ParquetError, readRows, readTable, Timestamp, writeParquet } from '../../ts/index.ts'
import { decodeKeys, decodeValue } from '../../ts/table/variant/decode.ts'
import { scalarsFor } from '../../ts/table/variant/read.ts'
import { inCorpus } from '../support/corpus.js'
import { BACKENDS, scratchFolder } from '../support/files.js'

const root = inCorpus()
const scratch = scratchFolder()
const bytesOf = (...path) => new Uint8Array(readFileSync(join(root, ...path)))
const jsonOf = (...path) => JSON.parse(readFileSync(join(root, ...path), 'utf8').replace(/,\s*}\s*$/, '}'))
const decode = (metadata, value) => decodeValue(value, decodeKeys(metadata), scalarsFor({}))
const instant = (text, nanoseconds, unit, utc) =>
  new Timestamp(BigInt(Date.parse(text)) * 1_000_000n + nanoseconds, unit, utc)

/** The metadata, and right after it the value. */
function decodeJoined(bytes) {
  const width = (bytes[0] >> 6) + 1
  const uint = index => Buffer.from(bytes).readUIntLE(1 + index * width, width)
  return decode(bytes, bytes.subarray(1 + (uint(0) + 2) * width + uint(uint(0) + 1)))
}

/** The listed values that JSON cannot state exactly. */
const exactValues = listed => ({
  object_primitive: { ...listed.object_primitive, double_field: new Decimal(123456789n, 8) },
  primitive_binary: new Uint8Array(Buffer.from(listed.primitive_binary, 'base64')),
  primitive_date: new Date(listed.primitive_date),
  primitive_decimal4: new Decimal(1234n, 2),
  primitive_decimal8: new Decimal(1234567890n, 2),
  primitive_decimal16: new Decimal(1234567891234567890n, 2),
  primitive_float: Math.fround(listed.primitive_float),
  primitive_int64: 1234567890123456789n,
  primitive_time: '12:33:54.123456',
  primitive_timestamp: instant('2025-04-16T12:34:56.78-04:00', 0n, 'us', true),
  primitive_timestampntz: instant('2025-04-16T12:34:56.78Z', 0n, 'us', false),
  primitive_timestamp_nanos: instant('2024-11-07T12:33:54Z', 123456789n, 'ns', true),
  primitive_timestampntz_nanos: instant('2024-11-07T12:33:54Z', 123456789n, 'ns', false),
})

describe.runIf(root)("Apache's Variant cases", () => {
  if (!root) return
  const listed = jsonOf('variant', 'data_dictionary.json')
  const expected = { ...listed, ...exactValues(listed) }
  const cases = jsonOf('shredded_variant', 'cases.json').filter(each => each.parquet_file)

  test('every file is listed', () => {
    const files = readdirSync(join(root, 'shredded_variant')).filter(name => name.endsWith('.parquet'))
    expect(cases.map(each => each.parquet_file).sort()).toEqual(files.sort())
  })

  test.each(Object.keys(expected))('%s', name => {
    expect(decode(bytesOf('variant', `${name}.metadata`), bytesOf('variant', `${name}.value`))).toStrictEqual(
      expected[name],
    )
  })

  test.each(cases.filter(each => each.error_message))('$parquet_file is refused', async ({ parquet_file }) => {
    const error = await readRows(bytesOf('shredded_variant', parquet_file)).catch(thrown => thrown)
    expect(error).toBeInstanceOf(ParquetError)
    expect(error.message).toMatch(/VARIANT.*column "var"/)
  })

  test.each(cases.filter(each => !each.error_message))('$parquet_file is read and rewritten', async each => {
    const values = (each.variant_files ?? [each.variant_file]).map(
      name => name && decodeJoined(bytesOf('shredded_variant', name)),
    )
    const [source, copy] = [bytesOf('shredded_variant', each.parquet_file), scratch(each.parquet_file)]
    for (const backend of BACKENDS)
      expect((await readTable(source, { backend })).column('var').toArray()).toStrictEqual(values)
    await writeParquet(copy, await readTable(source))
    expect((await readTable(copy)).column('var').toArray()).toStrictEqual(values)
  })
})
