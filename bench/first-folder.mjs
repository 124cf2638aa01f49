// @ts-check
// The time of the first read of a folder in a new process, once the engine is imported. Plain JavaScript, so that tsx
// is not timed.
const { engine, path, job } = JSON.parse(process.argv[2])
const { columns } = job

/** Each loads an engine, and gives a read that resolves to its number of rows. */
const ENGINES = {
  async native() {
    /** @type {typeof import('../ts/index.js')} */
    const { openDataset } = await import(new URL('../dist/node/index.js', import.meta.url).href)
    return async () => (await (await openDataset(path, { columns, backend: 'native' })).read()).numRows
  },
  async polars() {
    const { default: pl } = await import('nodejs-polars')
    const scan = () => pl.scanParquet(`${path}/*.parquet`, { rechunk: false })
    return async () => scan().select(columns).collectSync().height
  },
  async duckdb() {
    const { DuckDBInstance, quotedIdentifier, quotedString } = await import('@duckdb/node-api')
    const connection = await (
      await DuckDBInstance.create(':memory:', { enable_external_file_cache: 'false' })
    ).connect()
    const sql = `SELECT ${columns.map(quotedIdentifier)} FROM read_parquet(${quotedString(`${path}/*.parquet`)})`
    return async () => (await connection.run(sql)).rowCount
  },
}

const read = await ENGINES[/** @type {keyof typeof ENGINES} */ (engine)]()
const start = performance.now()
const rowCount = await read()
console.log(JSON.stringify({ ms: performance.now() - start, rowCount }))
