import type { ChunkEngine } from '../encode/chunk-writer.js'
import type { Encryptor } from '../encrypt/encrypt.js'

/** What all the files of a write share. */
export interface Engine extends ChunkEngine {
  encryptor?: Encryptor
}
