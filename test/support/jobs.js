// Turns a model column into a job, and works out from the model alone what the job must give.
import { PageFlag } from '../../ts/backend/contract.ts'
import { Codec, Encoding, isDictionaryEncoding, PhysicalType } from '../../ts/format/enums.ts'
import { bitmap, bitWidth, concat } from './byte-writer.js'
import { shred, toArrowLayout, toValues } from './columns.js'
import { encodeIndices, encodeValues } from './encodings.js'
import { dataPage, dictionaryPage, jobOf, withCrc, withFlag } from './pages.js'
import { times } from './random.js'

const DEFAULT_LAYOUT = {
  encoding: Encoding.PLAIN,
  /** The encoding of the second half of the pages, if it is another. */
  fallback: undefined,
  version: 1,
  codec: Codec.UNCOMPRESSED,
  crc: false,
  /** Pages hold from `minPageLevels` up to this many levels. V2 pages go on to the end of their last row. */
  maxPageLevels: Infinity,
  minPageLevels: 0,
  bitPackedShare: 0,
  /** The least width of dictionary indices. */
  indexWidth: 0,
  /** Whether the job brings the dictionary along, in place of its page. */
  sharedDictionary: false,
  /** The share of pages that are left out of the job. */
  gapShare: 0,
  skipRows: 0,
  rowCount: undefined,
  /** Says for a row whether it is wanted. */
  select: undefined,
}

function paginate(random, levels, { minPageLevels, maxPageLevels, version }) {
  if (maxPageLevels === Infinity) return [levels]
  const pages = []
  let start = 0
  do {
    let end = start + random.between(minPageLevels, maxPageLevels)
    while (version === 2 && levels[end]?.repetition > 0) end++
    pages.push(levels.slice(start, end))
    start = end
  } while (start < levels.length)
  return pages
}

function valuesSection(random, column, levels, encoding, indexOf, indexWidth) {
  const values = levels.filter(level => level.value).map(level => level.value)
  if (values.length === 0 && random.chance(0.5)) return random.bytes(random.between(0, 3))
  const trailing = random.bytes(encoding === Encoding.BYTE_STREAM_SPLIT ? 0 : random.pick([0, 0, 0, 1, 9]))
  if (!isDictionaryEncoding(encoding)) {
    return concat([encodeValues(random, values, column.physicalType, encoding), trailing])
  }
  const indices = values.map(value => indexOf.get(value))
  const largest = indices.reduce((a, b) => Math.max(a, b), 0)
  return concat([encodeIndices(random, indices, Math.max(indexWidth, bitWidth(largest))), trailing])
}

/** The job's row fields, and the rows that they come to. A row that runs into a gap is never asked for. */
function chooseRows(column, parts, { skipRows, rowCount, select }) {
  const levelsOf = kept => parts.filter(part => part.kept === kept).flatMap(part => part.levels)
  const started = levelsOf(true).flatMap(level => (level.repetition === 0 ? [level.row] : []))
  const broken = new Set(levelsOf(false).map(level => level.row))
  const askedCount = rowCount ?? Math.max(0, started.length - skipRows)
  const wanted = times(askedCount, i => (select?.(i) ?? true) && !broken.has(started[skipRows + i]))
  const selection = select || wanted.includes(false) ? bitmap(wanted) : null
  const rows = started.slice(skipRows).flatMap((row, i) => (wanted[i] ? [column.rows[row]] : []))
  return { fields: { skipRows, rowCount: askedCount, selection }, rows, startedRows: started.length }
}

function indexArray(entryCount) {
  if (entryCount <= 256) return Uint8Array
  return entryCount <= 65_536 ? Uint16Array : Uint32Array
}

/** Gives the `job`, the `pages` and `fields` that it is made of, and the `expected` result. */
export function buildCase(random, column, choices = {}) {
  const layout = { ...DEFAULT_LAYOUT, ...choices }
  const levels = shred(column)
  const hasDictionary = isDictionaryEncoding(layout.encoding)
  const entries = hasDictionary ? (column.entries ?? [...new Set(levels.flatMap(level => level.value ?? []))]) : []
  const indexOf = new Map(entries.map((entry, index) => [entry, index]))
  const parts = paginate(random, levels, layout).map((pageLevels, i, all) => ({
    levels: pageLevels,
    encoding: i >= all.length / 2 ? (layout.fallback ?? layout.encoding) : layout.encoding,
    kept: pageLevels.length === 0 || !random.chance(layout.gapShare),
  }))
  if (!parts.some(part => part.kept)) random.pick(parts).kept = true

  const pages = parts.flatMap(({ levels, encoding, kept }, i) => {
    if (!kept) return []
    const values = valuesSection(random, column, levels, encoding, indexOf, layout.indexWidth)
    const page = dataPage(random, column, levels, values, { ...layout, encoding })
    return [i > 0 && !parts[i - 1].kept ? withFlag(page, PageFlag.AFTER_GAP) : page]
  })
  const dictionary = hasDictionary && layout.sharedDictionary ? toValues(column, entries) : null
  if (hasDictionary && !dictionary) pages.unshift(dictionaryPage(random, column, entries, layout.codec))

  const { physicalType, typeLength, nesting, utf8 } = column
  const chosen = chooseRows(column, parts, layout)
  const fields = { physicalType, typeLength, nesting, utf8, codec: layout.codec, dictionary, ...chosen.fields }
  const { levels: decodedLevels, leafSlots } = toArrowLayout(nesting, chosen.rows)
  const expected = { startedRows: chosen.startedRows, levels: decodedLevels, values: null, indices: null }
  const allIndexed = parts.every(part => !part.kept || isDictionaryEncoding(part.encoding))
  if (physicalType === PhysicalType.BYTE_ARRAY && allIndexed) {
    expected.indices = indexArray(entries.length).from(leafSlots, slot => indexOf.get(slot) ?? 0)
    expected.values = dictionary ? null : toValues(column, entries)
  } else {
    expected.values = toValues(column, leafSlots)
  }
  return { job: jobOf(random, layout.crc ? pages.map(withCrc) : pages, fields), pages, fields, expected }
}
