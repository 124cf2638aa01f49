// One timed step of `bench:formats`, in a process of its own.
import { createReadStream, readFileSync } from 'node:fs'
import { peakResidentMB } from './memory.mjs'

export interface Request {
  step: keyof typeof STEPS
  from: string
  to?: string
  options?: object
}

/** What a query found. */
export interface Answer {
  rows: number
  average: number
}

export interface Measured extends Partial<Answer> {
  seconds: number
  peakMB: number
  /** Null where the system does not count them. */
  bytesRead: number | null
}

type Timed = () => Promise<unknown>

const inBuild = (name: string): string => new URL(`../dist/node/${name}.js`, import.meta.url).href
const literal = (text = ''): string => `'${text.replaceAll("'", "''")}'`

async function connect() {
  const { DuckDBInstance } = await import('@duckdb/node-api')
  return (await DuckDBInstance.create()).connect()
}

/** Each loads its library, and returns the work to time. */
const STEPS = {
  async convert({ from, to, options }: Request): Promise<Timed> {
    const { convert } = await import(inBuild('convert'))
    return () => convert(from, to, options)
  },
  async duckdbCopy({ from, to }: Request): Promise<Timed> {
    const connection = await connect()
    return () => connection.run(`COPY (FROM ${literal(from)}) TO ${literal(to)}`)
  },
  async duckdbAverage({ from }: Request): Promise<Timed> {
    const connection = await connect()
    const sql = `SELECT count(*)::DOUBLE AS rows, avg(duration_ms) AS average FROM ${literal(from)}`
    return async () => (await connection.runAndReadAll(sql)).getRowObjectsJS()[0]
  },
  /** avsc skips the other fields without making values of them. */
  async avroAverage({ from }: Request): Promise<Timed> {
    const { Type } = (await import('avsc')).default
    const { readBlocks, readHeader } = await import('../ts/convert/avro/container.js')
    const { ByteReader } = await import('../ts/io/byte-reader.js')
    const wanted = Type.forSchema({
      type: 'record',
      name: 'Row',
      fields: [{ name: 'duration_ms', type: ['null', 'int'] }],
    })
    return async () => {
      const reader = new ByteReader(createReadStream(from, { highWaterMark: 2 ** 20 }))
      const header = await readHeader(reader)
      const resolver = wanted.createResolver(Type.forSchema(header.schema as never))
      let [rows, sum] = [0, 0]
      for await (const { rowCount, bytes } of readBlocks(reader, header)) {
        const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)
        for (let left = rowCount, at = 0; left > 0; left--, rows++) {
          const { value, offset } = wanted.decode(buffer, at, resolver)
          sum += value.duration_ms
          at = offset
        }
      }
      return { rows, average: sum / rows }
    }
  },
}

const bytesReadSoFar = (): number =>
  process.platform === 'linux' ? Number(/rchar: (\d+)/.exec(readFileSync('/proc/self/io', 'utf8'))?.[1]) : Number.NaN

const request: Request = JSON.parse(process.argv[2])
const run = await STEPS[request.step](request)
const [bytesBefore, start] = [bytesReadSoFar(), performance.now()]
const { rows, average } = (await run()) as Partial<Answer>
const seconds = (performance.now() - start) / 1000
console.log(
  JSON.stringify({ rows, average, seconds, bytesRead: bytesReadSoFar() - bytesBefore, peakMB: peakResidentMB() }),
)
