// The row groups of all the files as bands, and what a filter would read of them.
import { showBytesToRead } from '../../display/plan.js'
import { counted, showCount, showSize, showText } from '../../display/text.js'
import { showValue } from '../../display/values.js'
import type { ColumnChunkMetadata, ColumnExplanation, DatasetExplanation, Explanation } from '../../index.js'
import { BoundedCache } from '../../support/bounded-cache.js'
import { clip } from '../ui/text.js'
import type { Answer, Band, Piece, Plan, Question, Task } from './protocol.js'
import type { Subject } from './subject.js'

const BOUND_CHARACTERS = 80
const KEPT_PLANS = 2

interface Fate {
  skippedBy?: Band['skippedBy']
  columns?: ColumnExplanation[]
}

interface Explained {
  whole: Explanation | DatasetExplanation
  /** One for each band. */
  fates: Fate[]
}

const nameOf = ({ path }: ColumnChunkMetadata): string => showText(path.join('.'))

const showBound = (value: unknown): string | undefined =>
  value === undefined ? undefined : clip(showValue(value), BOUND_CHARACTERS)

/** The chunks of which some pages are skipped, by their paths. */
const partlyRead = (fate: Fate | undefined): Map<string, ColumnExplanation> =>
  new Map(fate?.columns?.filter(column => column.pagesSkipped).map(column => [JSON.stringify(column.path), column]))

function pieceOf(chunk: ColumnChunkMetadata, part: ColumnExplanation | undefined): Piece {
  const { byteOffset, compressedBytes: byteLength, encodings } = chunk
  const readShares = part?.ranges.map((range): [number, number] => [
    (range.byteOffset - byteOffset) / byteLength,
    range.byteLength / byteLength,
  ])
  return { name: nameOf(chunk), byteLength, encodings, readShares }
}

export class Layouts {
  readonly #subject: Subject
  readonly #explained = new BoundedCache(KEPT_PLANS)

  constructor(subject: Subject) {
    this.#subject = subject
  }

  async plan({ where }: Question<'plan'>, task: Task): Promise<Plan> {
    const { whole, fates } = await this.#explain(where, task)
    const skipped = fates.filter(fate => fate.skippedBy)
    const groups = `${showCount(skipped.length)} of ${counted(fates.length, 'row group')}`
    const pages = whole.pagesSkipped > 0 ? `, and ${counted(whole.pagesSkipped, 'page')} of the rest` : ''
    const firstRead = fates.findIndex(fate => !fate.skippedBy)
    return {
      summary: `Reads ${showBytesToRead(whole)}. Skips ${groups}${pages}.`,
      advice: whole.advice,
      rules: [...new Set(skipped.flatMap(fate => fate.skippedBy ?? []))],
      skipsPages: whole.pagesSkipped > 0,
      firstRead: firstRead < 0 ? undefined : firstRead,
    }
  }

  async bands({ where, start, count }: Question<'bands'>, task: Task): Promise<Band[]> {
    const fates = where ? (await this.#explain(where, task)).fates : []
    return Array.from({ length: count }, (_, index) => {
      const { group } = this.#bandAt(start + index)
      const fate = fates.at(start + index)
      const parts = partlyRead(fate)
      const pieces = group.columns.map(chunk => pieceOf(chunk, parts.get(JSON.stringify(chunk.path))))
      return { index: start + index, rowCount: group.numRows, skippedBy: fate?.skippedBy, pieces }
    })
  }

  async chunk({ where, band, piece }: Question<'chunk'>, task: Task): Promise<Answer<'chunk'>> {
    const { group, rowGroup, fileName } = this.#bandAt(band)
    const chunk = group.columns[piece]
    const fate = where ? (await this.#explain(where, task)).fates[band] : undefined
    const part = partlyRead(fate).get(JSON.stringify(chunk.path))
    const { min, max, nullCount } = chunk.statistics ?? {}
    const indexes = [chunk.hasPageIndex && 'page index', chunk.hasBloomFilter && 'Bloom filter']
    return {
      title: nameOf(chunk),
      place: `in row group ${showCount(rowGroup)}`,
      facts: [
        ['File', fileName && showText(fileName)],
        ['Pages', part && `Reads ${showSize(part.bytesToRead)}, skips ${part.pagesSkipped} of its pages`],
        ['Stored', `${showSize(chunk.compressedBytes)} at byte ${showCount(chunk.byteOffset)}`],
        ['Codec', `${chunk.codec}, from ${showSize(chunk.uncompressedBytes)}`],
        ['Encodings', chunk.encodings.join(', ')],
        ['Values', showCount(chunk.valueCount) + (nullCount ? `, ${showCount(nullCount)} null` : '')],
        ['Min', showBound(min)],
        ['Max', showBound(max)],
        ['Indexes', indexes.filter(Boolean).join(', ') || 'none'],
      ],
    }
  }

  #bandAt(band: number) {
    const { browser, fileNames } = this.#subject
    const index = browser.files.findLastIndex(file => file.firstRowGroup <= band)
    const { metadata, firstRowGroup } = browser.files[index]
    const rowGroup = band - firstRowGroup
    return { group: metadata.rowGroups[rowGroup], rowGroup, fileName: fileNames?.[index] }
  }

  async #explain(where: string, { signal }: Task): Promise<Explained> {
    const known = this.#explained.get<Explained>(where)
    if (known) return known
    const { input, browser } = this.#subject
    const whole = await input.explain({ filter: this.#subject.filterOf(where), signal })
    const byName = new Map('files' in whole ? whole.files.map(file => [file.path, file]) : [])
    const fates = browser.files.flatMap(({ name = '', metadata }): Fate[] => {
      const { skippedBy = 'statistics', plan = whole } = byName.get(name) ?? {}
      return 'rowGroups' in plan ? plan.rowGroups : metadata.rowGroups.map(() => ({ skippedBy }))
    })
    this.#explained.set(where, { whole, fates }, 1)
    return { whole, fates }
  }
}
