// An ALP page as the PLAIN page that every set of kernels reads.
import { Fault, KernelFault } from '../../backend/contract.js'
import type { LoadedPage } from '../../backend/page-table.js'
import { countAlpValues, decodeAlp } from '../../codecs/alp/decode.js'
import { Encoding, PageType, Repetition } from '../../format/enums.js'
import type { Chunk } from '../../format/footer.js'
import type { Page } from '../../format/page-header.js'
import { viewOf } from '../../support/bytes.js'
import { faultError } from './faults.js'

function levelBytesIn(body: Uint8Array, page: Page, { leaf: { nesting } }: Chunk): number {
  if (page.type === PageType.DATA_PAGE_V2) return page.repetitionSize + page.definitionSize
  let at = 0
  const passLevels = (maxLevel: number, isBitPacked: boolean): void => {
    if (isBitPacked || maxLevel === 0) at += Math.ceil((page.levelCount * (32 - Math.clz32(maxLevel))) / 8)
    else at += 4 + (at + 4 <= body.length ? viewOf(body).getUint32(at, true) : 0)
    if (at > body.length) throw new KernelFault(Fault.BAD_LEVELS)
  }
  passLevels(nesting.filter(step => step === Repetition.REPEATED).length, page.hasBitPackedRepetition)
  passLevels(nesting.length, page.hasBitPackedDefinition)
  return at
}

/** `loaded` is decompressed, and its bytes are its body alone. */
export function alpToPlain(chunk: Chunk, loaded: LoadedPage): LoadedPage {
  const { page, bytes: body } = loaded
  const { physicalType } = chunk.leaf.field
  try {
    if (physicalType !== 'FLOAT' && physicalType !== 'DOUBLE') throw new KernelFault(Fault.UNSUPPORTED_ENCODING)
    const width = physicalType === 'FLOAT' ? 4 : 8
    const levelBytes = levelBytesIn(body, page, chunk)
    const count = countAlpValues(body.subarray(levelBytes))
    if (count > page.levelCount) throw new KernelFault(Fault.BAD_VALUES)
    const size = levelBytes + count * width
    const bytes = new Uint8Array(size)
    bytes.set(body.subarray(0, levelBytes))
    decodeAlp(body.subarray(levelBytes), width, bytes.subarray(levelBytes))
    return { ...loaded, bytes, page: { ...page, encoding: Encoding.PLAIN, storedSize: size, uncompressedSize: size } }
  } catch (error) {
    throw error instanceof KernelFault ? faultError(error.fault, chunk, page) : error
  }
}
