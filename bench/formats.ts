// The events table in each format: npm run bench:formats [-- --docs] [-- --rows N]
import { rmSync, statSync, writeFileSync } from 'node:fs'
import { parseArgs } from 'node:util'
import { STYLE, text } from './chart.js'
import { benchTable, cachedInput, inCache, MACHINE, measure, printTable, rowCountOf } from './conversions.js'
import { inBench } from './processes.js'

const TOOLS = {
  convert: 'marquetry',
  duckdbCopy: 'DuckDB',
  duckdbAverage: 'DuckDB',
  avroAverage: 'avsc',
  orc: 'pyarrow',
}

/** DuckDB writes the text formats and queries all that it can, so that they do not lose for being slow in JavaScript. */
const FORMATS: [
  name: string,
  extension: string,
  write: keyof typeof TOOLS,
  query: keyof typeof TOOLS,
  options?: object,
][] = [
  ['CSV', 'csv', 'duckdbCopy', 'duckdbAverage'],
  ['JSON Lines', 'jsonl', 'duckdbCopy', 'duckdbAverage'],
  ['Avro, Snappy', 'avro', 'convert', 'avroAverage', { avroCodec: 'snappy' }],
  ['Parquet, Snappy', 'parquet', 'convert', 'duckdbAverage', { codec: 'snappy' }],
  ['Parquet, ZSTD', 'parquet', 'convert', 'duckdbAverage', { codec: 'zstd' }],
  ['ORC, ZSTD', 'orc', 'orc', 'orc'],
]
const MEASURES = ['Size, MB', 'Write, s', 'Query reads, MB', 'Query, s']

interface Line {
  name: string
  /** In the order of MEASURES. */
  figures: number[]
  tools: string[]
}

const shown = (figure: number): string => (Number.isNaN(figure) ? 'n/a' : figure.toFixed(figure < 10 ? 2 : 0))

function chart(lines: Line[], title: string): string {
  const [width, left, panel, top, rowHeight] = [840, 140, 172, 88, 24]
  const height = top + lines.length * rowHeight + 16
  const shapes = MEASURES.flatMap((measureName, column) => {
    const x = left + column * panel
    const largest = Math.max(...lines.map(({ figures }) => figures[column] || 0))
    const bars = lines.flatMap(({ name, figures }, row) => {
      const [y, length] = [
        top + row * rowHeight,
        Math.max(1, Math.round((figures[column] / largest) * (panel - 56)) || 0),
      ]
      return [
        `<rect class="${name.startsWith('Parquet') ? 'win' : 'faint'}" x="${x}" y="${y + 3}" width="${length}" height="14"/>`,
        text(x + length + 6, y + 14, shown(figures[column])),
      ]
    })
    return [text(x, top - 8, measureName, 'class="strong"'), ...bars]
  })
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" viewBox="0 0 ${width} ${height}" role="img">`,
    `<title>${title}</title><style>${STYLE}</style>`,
    `<rect class="ground" x="0.5" y="0.5" width="${width - 1}" height="${height - 1}" rx="6"/>`,
    text(20, 28, title, 'class="strong"'),
    text(20, 48, MACHINE, 'class="faint"'),
    ...lines.map(({ name }, row) => text(20, top + row * rowHeight + 14, name)),
    ...shapes,
    '</svg>\n',
  ].join('\n')
}

const { values } = parseArgs({ options: { rows: { type: 'string' }, docs: { type: 'boolean' } } })
const limit = values.rows && rowCountOf(values.rows)
const events = benchTable('events')
const from = limit
  ? await cachedInput(`events-${limit}.parquet`, `FROM read_parquet($source) LIMIT ${limit}`, events)
  : events
const expected = measure('duckdbAverage', { from })

const lines = FORMATS.map(([name, extension, write, query, options]): Line => {
  console.error(name)
  const to = inCache(`events.${extension}`)
  const written = measure(write, { from, to, options })
  const { size } = statSync(to)
  const { rows, average, bytesRead, seconds } = measure(query, { from: to })
  rmSync(to)
  if (rows !== expected.rows || !(Math.abs(Number(average) - Number(expected.average)) < 1e-6))
    throw new Error(`${name} gave ${average} over ${rows} rows, not ${expected.average} over ${expected.rows}.`)
  const figures = [size / 1e6, written.seconds, (bytesRead ?? Number.NaN) / 1e6, seconds]
  return { name, figures, tools: [TOOLS[write], TOOLS[query]] }
})
printTable(
  ['Format', ...MEASURES, 'Written by', 'Queried by'],
  lines.map(({ name, figures, tools }) => [name, ...figures.map(shown), ...tools]),
)
const title = `${expected.rows?.toLocaleString('en')} events, and the query avg(duration_ms): shorter is better`
if (values.docs) writeFileSync(inBench('../docs/formats.svg'), chart(lines, title))
