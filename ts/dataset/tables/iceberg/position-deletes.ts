// Rows that are deleted by their number: in Parquet files of paths and positions, or in deletion vectors.

import type { Long } from '../../../avro/decoder.js'
import type { Requester } from '../../../io/source.js'
import { areEqual, viewOf } from '../../../support/bytes.js'
import { crc32 } from '../../../support/crc32.js'
import { ParquetError } from '../../../support/errors.js'
import { isBytes } from '../../../support/validate.js'
import { resolveFields } from '../../../write/schema/fields.js'
import { readFiles } from '../collect.js'
import { decodeRoaring } from '../roaring.js'
import { DeleteFiles, plainFile } from './delete-files.js'
import type { Entry, ManifestContext } from './manifests.js'

const PATH_ID = 2147483546
const fields = resolveFields([
  { name: 'file_path', type: 'string', nullable: true, fieldId: PATH_ID },
  { name: 'pos', type: 'int64', nullable: true, fieldId: 2147483545 },
])
const nameMapping = fields.map(({ name, fieldId }) => ({ fieldId, names: [name] }))

const VECTOR_MAGIC = 0xd1d33964
/** A length and the magic come before the bitmap, and a checksum after it. */
const VECTOR_FRAME_BYTES = 12

/** The one data file that a delete file is for, if its entry tells. Equal bounds may also be the start of many paths. */
export function targetOf(entry: Entry): string | undefined {
  const [lower, upper] = [entry.metric('lower_bounds', PATH_ID), entry.metric('upper_bounds', PATH_ID)]
  const isOnePath = isBytes(lower) && isBytes(upper) && areEqual(lower, upper)
  const bound = isOnePath ? new TextDecoder().decode(lower) : undefined
  return entry.file.referenced_data_file ?? (bound?.endsWith('.parquet') ? bound : undefined)
}

/** By the path of a data file. */
type Positions = Map<string, { sequenceNumber: Long; rows: Float64Array }[]>

export class PositionDeletes extends DeleteFiles<Positions> {
  readonly #context: ManifestContext

  constructor(context: ManifestContext) {
    super()
    this.#context = context
  }

  async rowsOf({ file, sequenceNumber }: Entry, requester: Requester): Promise<Float64Array[]> {
    const runs = (await this.indexFor(requester)).get(file.file_path) ?? []
    return runs.filter(run => run.sequenceNumber >= sequenceNumber).map(run => run.rows)
  }

  protected emptyIndex(): Positions {
    return new Map()
  }

  protected async addToIndex(index: Positions, entry: Entry, requester: Requester): Promise<void> {
    const { storage, resolve } = this.#context
    const file = plainFile(entry, resolve)
    const table = await readFiles(storage, { fields, matchBy: 'fieldId', nameMapping, files: [file] }, {}, requester)
    storage.countBytes(8 * table.numRows, requester)
    const [paths, positions] = fields.map(({ name }) => table.column(name))
    if (paths.nullCount + positions.nullCount > 0)
      throw storage.damaged('a position delete lacks its path or its position', file.path)
    const [targets, numbers] = [paths.toArray() as string[], positions.toArray() as ArrayLike<bigint>]
    const rows = new Float64Array(numbers.length)
    for (let start = 0, end = 0; start < rows.length; start = end) {
      for (; targets[end] === targets[start]; end++) rows[end] = Number(numbers[end])
      const run = { sequenceNumber: entry.sequenceNumber, rows: rows.subarray(start, end) }
      if (!index.get(targets[start])?.push(run)) index.set(targets[start], [run])
    }
  }
}

/** The manifest says where the blob lies, so the Puffin file's footer is not needed. */
export async function readVector(
  vector: Entry,
  { storage, resolve }: ManifestContext,
  requester: Requester,
): Promise<ArrayLike<number>> {
  const path = resolve(vector.file.file_path)
  const [byteOffset, byteLength] = [vector.file.content_offset ?? -1, vector.file.content_size_in_bytes ?? -1]
  const source = await storage.open(path, undefined, requester)
  let blob: Uint8Array
  try {
    const isInside =
      byteOffset >= 0 && byteLength >= VECTOR_FRAME_BYTES && byteLength <= source.byteLength - Number(byteOffset)
    if (!isInside) throw storage.damaged('a deletion vector lies outside its file', path)
    storage.countBytes(byteLength + 8 * vector.rowCount, requester)
    blob = new Uint8Array(byteLength)
    await source.read(byteOffset, blob, requester)
  } finally {
    await source.close()
  }
  const view = viewOf(blob)
  if (view.getUint32(0) !== byteLength - 8 || view.getUint32(4) !== VECTOR_MAGIC)
    throw storage.damaged('there is no deletion vector where the manifest says', path)
  if (crc32(blob.subarray(4, -4)) !== view.getUint32(byteLength - 4))
    throw new ParquetError('CRC_MISMATCH', 'A deletion vector does not match its checksum.', {
      source: storage.nameOf(path),
    })
  return decodeRoaring(blob.subarray(8, -4), vector.rowCount)
}
