// Pages without a dictionary do not depend on each other, so several threads can encode one large chunk.
import type { Values } from '../../backend/contract.js'
import {
  ENCODED_WORDS,
  type EncodedChunk,
  EncodedField,
  type EncodeJob,
  NO_POSITION,
} from '../../backend/encode-contract.js'
import { widthOf } from '../../codecs/values.js'
import { Codec, Encoding } from '../../format/enums.js'
import { sum } from '../../support/sum.js'
import { copyShifted } from './leaf-data.js'

/** Several milliseconds of compression, beside which the handling of one more job is small. */
const SHARE_BYTES = 2 ** 21

/** A job for some pages of another, whose values it has from `firstPosition` on. */
export interface Share {
  job: EncodeJob
  firstPosition: number
}

/** Pages `firstPage` to `endPage`, and the positions that their values lie in. */
interface Stretch {
  firstPage: number
  endPage: number
  start: number
  end: number
}

function rangeOfPicks(picks: Uint32Array): { start: number; end: number } {
  let start = picks[0] ?? 0
  let end = start
  for (let i = 0; i < picks.length; i++) {
    if (picks[i] < start) start = picks[i]
    if (picks[i] >= end) end = picks[i] + 1
  }
  return { start, end }
}

function shifted(words: Int32Array | Uint32Array, shift: number): Int32Array {
  const copy = new Int32Array(words.length)
  copyShifted(new Int32Array(words.buffer, words.byteOffset, words.length), shift, copy)
  return copy
}

function sliceValues({ bytes, offsets }: Values, width: number, start: number, end: number): Values {
  const count = end - start
  if (!offsets) return { count, bytes: bytes.subarray(start * width, end * width), offsets }
  return {
    count,
    bytes: bytes.subarray(offsets[start], offsets[end]),
    offsets: shifted(offsets.subarray(start, end + 1), -offsets[start]),
  }
}

const levelsBefore = ({ pageEnds }: EncodeJob, page: number): number => pageEnds[2 * page - 2] ?? 0
const valuesBefore = ({ pageEnds }: EncodeJob, page: number): number => pageEnds[2 * page - 1] ?? 0

function shareOf(whole: EncodeJob, { firstPage, endPage, start, end }: Stretch): Share {
  const [firstLevel, endLevel] = [levelsBefore(whole, firstPage), levelsBefore(whole, endPage)]
  const [firstValue, endValue] = [valuesBefore(whole, firstPage), valuesBefore(whole, endPage)]
  const job = {
    ...whole,
    values: sliceValues(whole.values, widthOf(whole.physicalType, whole.typeLength), start, end),
    picks: whole.picks && new Uint32Array(shifted(whole.picks.subarray(firstValue, endValue), -start).buffer),
    repetition: whole.repetition?.subarray(firstLevel, endLevel) ?? null,
    definition: whole.definition?.subarray(firstLevel, endLevel) ?? null,
    pageEnds: whole.pageEnds
      .slice(2 * firstPage, 2 * endPage)
      .map((count, word) => count - (word % 2 ? firstValue : firstLevel)),
  }
  return { job, firstPosition: start }
}

function stretchOf(job: EncodeJob, firstPage: number, endPage: number): Stretch {
  const [start, end] = [valuesBefore(job, firstPage), valuesBefore(job, endPage)]
  return { firstPage, endPage, ...(job.picks ? rangeOfPicks(job.picks.subarray(start, end)) : { start, end }) }
}

export const jobForPage = (job: EncodeJob, page: number): EncodeJob => shareOf(job, stretchOf(job, page, page + 1)).job

export function splitJob(job: EncodeJob): Share[] {
  const { values, pageEnds } = job
  const whole = [{ job, firstPosition: 0 }]
  const pageCount = pageEnds.length / 2
  const shareCount = Math.min(pageCount, Math.floor(values.bytes.length / SHARE_BYTES))
  const spansPages = job.encoding === Encoding.RLE_DICTIONARY || job.bloomBlocks > 0
  if (shareCount < 2 || spansPages || job.codec === Codec.UNCOMPRESSED) return whole
  const stretches = Array.from({ length: shareCount }, (_, index): Stretch => {
    const [firstPage, endPage] = [index, index + 1].map(cut => Math.floor((cut * pageCount) / shareCount))
    return stretchOf(job, firstPage, endPage)
  })
  // With picks from all over the values, a back end would copy or check all of them for each share.
  if (sum(stretches, ({ start, end }) => end - start) > 2 * values.count) return whole
  return stretches.map(stretch => shareOf(job, stretch))
}

/** Makes the bounds in a share's result positions among the values of the whole job. */
export function restorePositions({ pages }: EncodedChunk, { firstPosition }: Share): void {
  for (let row = 0; row < pages.length; row += ENCODED_WORDS) {
    for (const word of [row + EncodedField.MIN, row + EncodedField.MAX])
      if (pages[word] !== NO_POSITION) pages[word] += firstPosition
  }
}
