import { hex } from '../../../format/numbers.js'
import type { Requester } from '../../../io/source.js'
import { viewOf } from '../../../support/bytes.js'
import { crc32 } from '../../../support/crc32.js'
import { placed, quote } from '../../../support/errors.js'
import { checkLimit } from '../../../support/limits.js'
import { isWhole } from '../../../support/validate.js'
import { decodeRoaring } from '../roaring.js'
import { unescapePath } from '../storage/paths.js'
import type { TableStorage } from '../storage/storage.js'
import type { DeletionVector } from './actions.js'
import { unsupported } from './protocol.js'

const Z85 = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#'
const UUID_CHARACTERS = 20
const PORTABLE_MAGIC = 1681511377
/** A file of vectors starts with the version of its format. */
const FIRST_OFFSET = 1

function decodeZ85(text: string, storage: TableStorage): Uint8Array {
  const bytes = new Uint8Array(4 * Math.ceil(text.length / 5))
  const view = viewOf(bytes)
  for (let group = 0; 5 * group < text.length; group++) {
    let value = 0
    for (let at = 5 * group; at < 5 * group + 5; at++) {
      const digit = at < text.length ? Z85.indexOf(text[at]) : -1
      if (digit < 0) throw storage.damaged('a deletion vector is not spelt in Z85')
      value = 85 * value + digit
    }
    view.setUint32(4 * group, value)
  }
  return bytes
}

/** Of the file that holds it, unless it is in the log. It is not checked yet. */
export function deletionVectorPath(
  storage: TableStorage,
  { storageType, pathOrInlineDv }: DeletionVector,
): string | undefined {
  const text = String(pathOrInlineDv)
  if (storageType === 'i') return undefined
  if (storageType === 'p') return unescapePath(text)
  if (storageType !== 'u') throw unsupported(`deletion vectors of the storage type ${quote(String(storageType))}`)
  const id = decodeZ85(text.slice(-UUID_CHARACTERS), storage)
  const uuid = hex(id, 0, id.length).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')
  const prefix = text.slice(0, -UUID_CHARACTERS)
  return `${prefix && `${prefix}/`}deletion_vector_${uuid}.bin`
}

/** In a file, a vector stands between its length and its checksum. */
async function readStored(
  storage: TableStorage,
  path: string,
  vector: DeletionVector,
  requester: Requester,
): Promise<Uint8Array> {
  const [offset, { sizeInBytes }] = [vector.offset || FIRST_OFFSET, vector]
  const source = await storage.open(path, undefined, requester)
  try {
    if (!isWhole(offset) || offset + sizeInBytes + 8 > source.byteLength)
      throw storage.damaged('a deletion vector lies beyond the end of its file', path)
    storage.countBytes(sizeInBytes, requester)
    const framed = new Uint8Array(sizeInBytes + 8)
    await source.read(offset, framed, requester)
    const [view, bytes] = [viewOf(framed), framed.subarray(4, -4)]
    if (view.getUint32(0) === sizeInBytes && view.getUint32(4 + sizeInBytes) === crc32(bytes)) return bytes
    throw storage.damaged('a deletion vector does not match its length or its checksum', path)
  } catch (error) {
    throw placed(error, { source: storage.nameOf(path) })
  } finally {
    await source.close()
  }
}

/** The numbers of the deleted rows, of a file that has `rowCount`. */
export async function readDeletionVector(
  storage: TableStorage,
  vector: DeletionVector,
  requester: Requester,
  rowCount: number,
): Promise<Float64Array> {
  const { sizeInBytes, cardinality } = vector
  if (!isWhole(sizeInBytes) || !isWhole(cardinality)) throw storage.damaged('a deletion vector lacks its size')
  if (cardinality > rowCount) throw storage.damaged(`it deletes ${cardinality} rows from a file of ${rowCount}`)
  checkLimit(storage.options.limits, 'pageBytes', 8 * cardinality, 'A deletion vector would take')
  const path = deletionVectorPath(storage, vector)
  const bytes =
    path === undefined
      ? decodeZ85(String(vector.pathOrInlineDv), storage).subarray(0, sizeInBytes)
      : await readStored(storage, storage.resolve(path), vector, requester)
  if (bytes.length < 4) throw storage.damaged('a deletion vector is too short')
  const magic = viewOf(bytes).getUint32(0, true)
  if (magic !== PORTABLE_MAGIC) throw unsupported(`deletion vectors of the format ${magic}`)
  return decodeRoaring(bytes.subarray(4), cardinality)
}
