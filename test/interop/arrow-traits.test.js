// Zones, durations and categories on their way through Arrow and Avro, judged by the programs that wrote them.
import { execFileSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { tableFromIPC } from 'apache-arrow'
import { expect, test } from 'vitest'
import { PYTHON } from '../../scripts/python.mjs'
import { convert } from '../../ts/convert/index.ts'
import { encodeParquet, readRows, readTable } from '../../ts/index.ts'
import { scratchFolder } from '../support/files.js'

const at = scratchFolder()
const PRELUDE = `import datetime as dt, fastavro, pandas as pd, polars as pl, pyarrow as pa, pyarrow.parquet as pq, struct
def categories(entries, indices, ordered=True):
  return pa.DictionaryArray.from_arrays(pa.array(indices, pa.int32()), entries, ordered=ordered)
`
/** A failed assertion throws. */
const python = code => execFileSync(PYTHON, ['-c', PRELUDE + code], { cwd: at(''), encoding: 'utf8' }).trim()
const rowsOfIpc = async name => readRows(await encodeParquet(readFileSync(at(name))))

const TWO_GROUPS = `def group(entries):
  size = categories(entries, [2, None, 0])
  return pa.table({
    'at': pa.array([0, None, 253402300799999999], pa.timestamp('us', 'America/Lima')),
    'took': pa.array([1, -2, None], pa.duration('ms')),
    'size': size,
    'sizes': pa.ListArray.from_arrays([0, 2, 2, 3], size),
    'box': pa.StructArray.from_arrays([categories(entries, [1, 1, 0], False)], ['size']),
  })
groups = [group(['s', 'm', 'l']), group(['s', 'xl', 'l', 'unused'])]
source = pa.concat_tables(groups)
`

test('pyarrow, Polars and apache-arrow read row groups whose dictionaries differ', async () => {
  python(`${TWO_GROUPS}
with pq.ParquetWriter('groups.parquet', source.schema) as out:
  for table in groups: out.write_table(table)`)
  await convert(at('groups.parquet'), at('groups.arrow'), { metadata: { owner: 'Zoë' } })
  await convert(at('groups.parquet'), at('groups.arrows'))
  writeFileSync(at('table.arrows'), await (await readTable(at('groups.parquet'))).toArrowIPC())
  python(`${TWO_GROUPS}
file = pa.ipc.open_file('groups.arrow').read_all()
assert file.schema.metadata[b'owner'].decode() == 'Zoë'
for table in [file, *(pa.ipc.open_stream(name).read_all() for name in ['groups.arrows', 'table.arrows'])]:
  table.validate(full=True)
  assert table.schema.types == source.schema.types, table.schema
  assert table.to_pylist() == source.to_pylist()
  assert all(chunk.dictionary.to_pylist() == ['s', 'm', 'l', 'xl', 'unused'] for chunk in table['size'].chunks)
for frame in [pl.read_ipc('groups.arrow'), *map(pl.read_ipc_stream, ['groups.arrows', 'table.arrows'])]:
  assert frame.to_dicts() == source.to_pylist()`)
  for (const name of ['groups.arrow', 'groups.arrows', 'table.arrows']) {
    const size = tableFromIPC(readFileSync(at(name))).getChild('size')
    expect([size.type.isOrdered, ...size]).toEqual([true, 'l', null, 's', 'l', null, 's'])
  }
})

test('categorical columns without rows, or with only nulls, are read', async () => {
  python(`nulls = categories(pa.array([], pa.string()), [None, None])
table = pa.table({'a': nulls, 'b': nulls})
pq.write_table(table, 'nulls.parquet')
pq.write_table(table.slice(0, 0), 'none.parquet')`)
  for (const name of ['nulls', 'none'])
    for (const kind of ['arrow', 'arrows']) await convert(at(`${name}.parquet`), at(`${name}.${kind}`))
  python(`for name, rows in [('nulls', [{'a': None, 'b': None}] * 2), ('none', [])]:
  for table in [pa.ipc.open_file(name + '.arrow').read_all(), pa.ipc.open_stream(name + '.arrows').read_all()]:
    assert table.to_pylist() == rows and table['b'].type.ordered
  assert pl.read_ipc(name + '.arrow').to_dicts() == pl.read_ipc_stream(name + '.arrows').to_dicts() == rows`)
})

test("Polars' categories are read from its files and streams", async () => {
  python(`long = 'more than twelve bytes'
frame = pl.DataFrame({
  'kind': pl.Series(['b', None, long] * 2, dtype=pl.Categorical),
  'size': pl.Series(['l', 's', None] * 2, dtype=pl.Enum(['s', 'm', 'l'])),
  'kinds': pl.Series([['x', long], [], None] * 2, dtype=pl.List(pl.Categorical)),
})
frame.write_ipc('plain.arrow')
frame.write_ipc('lz4.arrow', compression='lz4')
frame.write_ipc('old.arrow', compat_level=pl.CompatLevel.oldest())
frame.lazy().sink_ipc('zstd.arrow', compression='zstd', record_batch_size=2)
frame.write_ipc_stream('polars.arrows')`)
  const long = 'more than twelve bytes'
  const rows = [
    { kind: 'b', size: 'l', kinds: ['x', long] },
    { kind: null, size: 's', kinds: [] },
    { kind: long, size: null, kinds: null },
  ]
  for (const name of ['plain.arrow', 'lz4.arrow', 'old.arrow', 'zstd.arrow', 'polars.arrows']) {
    expect(await rowsOfIpc(name)).toEqual([...rows, ...rows])
    await convert(at(name), at('polars.parquet'))
    const table = await readTable(at('polars.parquet'))
    expect(table.toRows()).toEqual([...rows, ...rows])
    const size = tableFromIPC(await table.toArrowIPC()).getChild('size')
    expect([size.type.isOrdered, ...size.data[0].dictionary]).toEqual([true, 's', 'm', 'l'])
  }
})

test('deltas, replaced dictionaries and a footer in another order read as in pyarrow', async () => {
  const printed = python(`options = pa.ipc.IpcWriteOptions(emit_dictionary_deltas=True)
def write(new, name, dictionaries):
  batches = [pa.record_batch({'v': categories(list(entries), [len(entries) - 1, 0])}) for entries in dictionaries]
  with new(name, batches[0].schema, options=options) as out:
    for batch in batches: out.write_batch(batch)
write(pa.ipc.new_file, 'deltas.arrow', ['a', 'ab', 'abc'])
write(pa.ipc.new_stream, 'replaced.arrows', ['a', 'ab', 'x', 'xy', 'b'])
data = bytearray(open('deltas.arrow', 'rb').read())
footer = len(data) - 10 - struct.unpack('<i', data[-10:-6])[0]
stream = pa.BufferReader(bytes(data[8:]))
starts = [(8 + stream.tell(), pa.ipc.read_message(stream).type) for _ in range(7)]
for kind in ['record batch', 'dictionary']:
  a, b = [data.index(struct.pack('<q', start), footer) for start, type in starts if type == kind][-2:]
  data[a:a + 24], data[b:b + 24] = data[b:b + 24], data[a:a + 24]
  open(kind + '.arrow', 'wb').write(data)
tables = [pa.ipc.open_file(name + '.arrow') for name in ['deltas', 'record batch', 'dictionary']]
for table in [*tables, pa.ipc.open_stream('replaced.arrows')]: print(''.join(table.read_all()['v'].to_pylist()))`)
  const ours = []
  for (const name of ['deltas.arrow', 'record batch.arrow', 'dictionary.arrow', 'replaced.arrows'])
    ours.push((await rowsOfIpc(name)).map(row => row.v).join(''))
  expect(ours).toEqual(printed.split(/\s+/))
  expect(ours.slice(0, 2)).toEqual(['aabaca', 'aacaba'])
})

test("fastparquet's timedelta becomes a duration in Avro, and a time of day stays one", async () => {
  python(`took = pd.to_timedelta(['3 days 1us', '-1s', None])
frame = pd.DataFrame({'took': took, 'clock': pd.to_timedelta(['0s', '23:59:59.999999', None])})
frame.to_parquet('timedelta.parquet', engine='fastparquet')`)
  await convert(at('timedelta.parquet'), at('timedelta.avro'))
  python(`reader = fastavro.reader(open('timedelta.avro', 'rb'))
assert reader.writer_schema['fields'][0]['type'][1] == {'type': 'long', 'logicalType': 'arrow.duration-micros'}
rows = [list(row.values()) for row in reader]
assert rows == [[259200000001, dt.time.min], [-1000000, dt.time.max], [None, None]], rows`)
})

test('durations and the year 9999 go to Avro and back', async () => {
  python(`took = {unit: pa.array([-2**62 - 1], pa.duration(unit)) for unit in ['s', 'ms', 'us', 'ns']}
pq.write_table(pa.table({**took, 'end': [dt.datetime.max], 'day': [dt.date.max]}), 'far.parquet')
pq.write_table(pa.table({'end': [dt.datetime.max]}), 'int96.parquet', use_deprecated_int96_timestamps=True)`)
  await convert(at('far.parquet'), at('far.avro'))
  await convert(at('far.avro'), at('back.parquet'))
  await convert(at('int96.parquet'), at('int96.avro'))
  python(`[row] = fastavro.reader(open('far.avro', 'rb'))
assert list(row.values()) == [-2**62 - 1] * 4 + [dt.datetime.max, dt.date.max], row
assert pq.read_table('back.parquet').equals(pq.read_table('far.parquet'))
assert list(fastavro.reader(open('int96.avro', 'rb'))) == [{'end': dt.datetime.max}]`)
})

test('branches of a union that share a short name take their full names', async () => {
  python(`def event(namespace, type): return {'type': 'record', 'name': 'Event', 'namespace': namespace, 'fields': [{'name': 'id', 'type': type}]}
level = {'type': 'enum', 'name': 'Level', 'namespace': 'v1', 'symbols': ['low']}
fields = [{'name': 'a', 'type': ['null', event('v1', 'int'), event('v2', 'string'), level]}, {'name': 'b', 'type': ['v2.Event', 'v1.Event']}]
old, new = ('v1.Event', {'id': 1}), ('v2.Event', {'id': 'x'})
with open('events.avro', 'wb') as out:
  fastavro.writer(out, {'type': 'record', 'name': 'Row', 'fields': fields}, [{'a': old, 'b': new}, {'a': new, 'b': old}])`)
  await convert(at('events.avro'), at('events.parquet'))
  const first = { 'v1.Event': { id: 1 }, 'v2.Event': null }
  const second = { 'v1.Event': null, 'v2.Event': { id: 'x' } }
  expect(await readRows(at('events.parquet'))).toEqual([
    { a: { ...first, Level: null }, b: second },
    { a: { ...second, Level: null }, b: first },
  ])
})
