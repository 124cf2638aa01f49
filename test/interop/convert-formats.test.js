import { execFileSync } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { PYTHON } from '../../scripts/python.mjs'
import { format as arrow, stream } from '../../ts/convert/arrow/index.ts'
import { format as avro } from '../../ts/convert/avro/index.ts'
import { jsonl } from '../../ts/convert/json/index.ts'
import { WRITERS } from '../../ts/convert/print/index.ts'
import { writeParquet } from '../../ts/index.ts'
import { query } from '../support/duckdb.js'
import { readAs, sampleTable, valuesOf, writeAs } from '../support/formats.js'

const folder = mkdtempSync(join(tmpdir(), 'marquetry-formats-'))
afterAll(() => rmSync(folder, { recursive: true }))

const at = name => join(folder, name)
const PRELUDE = `import fastavro, pyarrow as pa, pyarrow.json, pyarrow.parquet as pq
sample = pq.read_table('sample.parquet')
`
/** A failed assertion throws. */
const python = code => execFileSync(PYTHON, ['-c', PRELUDE + code], { cwd: folder, encoding: 'utf8' }).trim()

const sample = await sampleTable()
await writeParquet(at('sample.parquet'), sample)

test.each(['deflate', 'snappy', 'none'])('fastavro reads our %s, and we read its copy', async avroCodec => {
  writeFileSync(at('ours.avro'), await writeAs(avro, [sample], { avroCodec }))
  python(`reader = fastavro.reader(open('ours.avro', 'rb'))
rows = list(reader)
assert rows == sample.to_pylist(maps_as_pydicts='strict'), rows
with open('theirs.avro', 'wb') as out: fastavro.writer(out, reader.writer_schema, rows, reader.codec)`)
  expect(valuesOf(await readAs(avro, readFileSync(at('theirs.avro'))))).toEqual(valuesOf(sample))
})

test("we read fastavro's unions, enums and named types", async () => {
  python(`suit = {'type': 'enum', 'name': 'Suit', 'symbols': ['hearts', 'clubs']}
either = ['null', 'long', 'string', {'type': 'array', 'items': 'int'}, {'type': 'map', 'values': 'int'}]
fields = [{'name': 'a', 'type': suit}, {'name': 'b', 'type': ['cards.Suit', 'null']}, {'name': 'c', 'type': either}]
rows = [{'a': 'clubs', 'b': 'hearts', 'c': c} for c in [2**53 + 1, 'x', [1], {'k': 2}, None]]
with open('unions.avro', 'wb') as out: fastavro.writer(out, {'type': 'record', 'name': 'cards.Row', 'fields': fields}, rows)`)
  const none = { long: null, string: null, array: null, map: null }
  const members = [{ long: 2n ** 53n + 1n }, { string: 'x' }, { array: [1] }, { map: new Map([['k', 2]]) }, null]
  expect((await readAs(avro, readFileSync(at('unions.avro')))).toRows()).toEqual(
    members.map(member => ({ a: 'clubs', b: 'hearts', c: member && { ...none, ...member } })),
  )
})

test.each([
  ['file', arrow],
  ['stream', stream],
])('pyarrow reads our Arrow %s', async (kind, format) => {
  writeFileSync(at('ours.arrow'), await writeAs(format, [sample, sample]))
  const printed = python(`table = pa.ipc.open_${kind}('ours.arrow').read_all()
table.validate(full=True)
print(table.to_pylist() == sample.to_pylist() * 2)`)
  expect(printed).toBe('True')
})

test.each(['lz4', 'zstd'])("we read pyarrow's Arrow file in %s", async codec => {
  python(`table = pa.concat_tables([sample] * 4000).combine_chunks()
with pa.ipc.new_file('theirs.arrow', table.schema, options=pa.ipc.IpcWriteOptions(compression='${codec}')) as out:
  out.write_table(table, 10_000)`)
  const rows = valuesOf(await readAs(arrow, readFileSync(at('theirs.arrow'))))
  expect(rows).toHaveLength(12_000)
  expect(rows.slice(9996, 10_002)).toEqual([...valuesOf(sample), ...valuesOf(sample)])
})

test('pyarrow and DuckDB read JSON as we do, and read ours alike', async () => {
  const text = '{"id":9007199254740993,"zip":"01234","n":1,"o":{"l":[1,null]}}\n{"id":-1,"n":2.5,"late":true}\n'
  const table = await readAs(jsonl, text)
  writeFileSync(at('given.jsonl'), text)
  writeFileSync(at('ours.jsonl'), await writeAs({ write: WRITERS.jsonl }, [table]))
  writeFileSync(at('ours.json'), await writeAs({ write: WRITERS.json }, [table]))
  await writeParquet(at('ours.parquet'), table)
  for (const name of ['given.jsonl', 'ours.jsonl', 'ours.json', 'ours.parquet'])
    expect(await query(`FROM '${at(name)}'`)).toEqual(table.toRows())
  const printed = python(`rows = pq.read_table('ours.parquet').to_pylist()
print([pa.json.read_json(name).to_pylist() == rows for name in ['given.jsonl', 'ours.jsonl']])`)
  expect(printed).toBe('[True, True]')
})

test("we read Polars' Arrow file", async () => {
  python("import polars; polars.DataFrame({'id': [1, None], 'word': ['a', 'b']}).write_ipc('polars.arrow')")
  expect((await readAs(arrow, readFileSync(at('polars.arrow')))).toRows()).toEqual([
    { id: 1n, word: 'a' },
    { id: null, word: 'b' },
  ])
})
