// @ts-check
// The time from the start of an import to the rows of a file, in a new process. Plain JavaScript, so that tsx is not timed.
const { engine, path, job } = JSON.parse(process.argv[2])
const { columns } = job

async function withHyparquet() {
  // Without hyparquet-compressors, which a Snappy file does not need.
  const { asyncBufferFromFile, parquetReadObjects } = await import('hyparquet')
  return parquetReadObjects({ file: await asyncBufferFromFile(path), columns })
}

async function withMarquetry() {
  /** @type {typeof import('../ts/index.js')} */
  const { readRows } = await import(new URL('../dist/node/index.js', import.meta.url).href)
  return readRows(path, { columns, backend: engine })
}

const start = performance.now()
const rows = await (engine === 'hyparquet' ? withHyparquet() : withMarquetry())
const ms = performance.now() - start
console.log(JSON.stringify({ ms, rowCount: rows.length }))
