// Adds ALP to any set of kernels: they write PLAIN pages, whose values are replaced, and then compress those.
import {
  BARE_VALUES,
  ENCODED_WORDS,
  type EncodedChunk,
  EncodedField,
  type EncodeJob,
  type Encoder,
} from '../../backend/encode-contract.js'
import { encodeAlp } from '../../codecs/alp/encode.js'
import { ByteWriter } from '../../format/byte-writer.js'
import { Codec, Encoding, PhysicalType } from '../../format/enums.js'
import { inTurn } from '../../support/turns.js'

/** Kernels compress any bytes by taking them for a column of single bytes. */
const COLUMN_OF_BYTES = {
  physicalType: PhysicalType.FIXED_LEN_BYTE_ARRAY,
  typeLength: 1,
  encoding: Encoding.PLAIN,
  ...BARE_VALUES,
}

async function encodeAsAlp(kernels: Encoder, job: EncodeJob): Promise<EncodedChunk> {
  const width = job.physicalType === PhysicalType.FLOAT ? 4 : 8
  const plain = await kernels.encode({ ...job, encoding: Encoding.PLAIN, codec: Codec.UNCOMPRESSED })
  const out = new ByteWriter()
  const pageEnds = new Uint32Array(job.pageEnds.length)
  for (let page = 0, start = 0; 2 * page < pageEnds.length; page++) {
    const end = start + plain.pages[page * ENCODED_WORDS + EncodedField.STORED_SIZE]
    const valuesAt = end - width * (job.pageEnds[2 * page + 1] - (job.pageEnds[2 * page - 1] ?? 0))
    out.bytes(plain.bytes.subarray(start, valuesAt))
    await inTurn(() => encodeAlp(out, plain.bytes.subarray(valuesAt, end), width))
    pageEnds.fill(out.length, 2 * page, 2 * page + 2)
    start = end
  }
  const values = { count: out.length, bytes: out.finish(), offsets: null }
  const { bytes, pages } = await kernels.encode({ ...job, ...COLUMN_OF_BYTES, values, pageEnds })
  for (let row = 0; row < pages.length; row += ENCODED_WORDS)
    pages.set(plain.pages.subarray(row + EncodedField.MIN, row + ENCODED_WORDS), row + EncodedField.MIN)
  return { ...plain, bytes, pages }
}

export const withAlp = (kernels: Encoder): Encoder => ({
  codecs: kernels.codecs,
  encode: job => (job.encoding === Encoding.ALP ? encodeAsAlp(kernels, job) : kernels.encode(job)),
})
