import { Codec } from '../format/enums.js'
import type { Page } from '../format/page-header.js'
import { type DecodeJob, PAGE_WORDS, PageField, PageFlag } from './contract.js'

export interface LoadedPage {
  page: Page
  /** Holds the page's body from `position` on, and maybe other pages too. */
  bytes: Uint8Array
  position: number
  isAfterGap?: boolean
}

export function pageTable(loaded: LoadedPage[], codec: number): Pick<DecodeJob, 'inputs' | 'pages'> {
  const inputs: Uint8Array[] = []
  const pages = new Uint32Array(loaded.length * PAGE_WORDS)
  for (let index = 0; index < loaded.length; index++) {
    const { page, bytes, position, isAfterGap } = loaded[index]
    if (index === 0 || loaded[index - 1].bytes !== bytes) inputs.push(bytes)
    const row = index * PAGE_WORDS
    pages[row + PageField.TYPE] = page.type
    pages[row + PageField.ENCODING] = page.encoding
    pages[row + PageField.INPUT] = inputs.length - 1
    pages[row + PageField.BYTE_OFFSET] = position
    pages[row + PageField.STORED_SIZE] = page.storedSize
    pages[row + PageField.UNCOMPRESSED_SIZE] = page.uncompressedSize
    pages[row + PageField.LEVEL_COUNT] = page.levelCount
    pages[row + PageField.REPETITION_SIZE] = page.repetitionSize
    pages[row + PageField.DEFINITION_SIZE] = page.definitionSize
    pages[row + PageField.CRC] = page.crc ?? 0
    pages[row + PageField.FLAGS] =
      (page.isCompressed && codec !== Codec.UNCOMPRESSED ? PageFlag.COMPRESSED : 0) |
      (page.crc === undefined ? 0 : PageFlag.HAS_CRC) |
      (page.hasBitPackedRepetition ? PageFlag.BIT_PACKED_REPETITION : 0) |
      (page.hasBitPackedDefinition ? PageFlag.BIT_PACKED_DEFINITION : 0) |
      (isAfterGap ? PageFlag.AFTER_GAP : 0)
  }
  return { inputs, pages }
}
