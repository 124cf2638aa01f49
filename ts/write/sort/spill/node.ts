// What `#spill` provides where there is a file system: the part of a sort that needs the writer.
import type { DecryptionOptions } from '../../../encryption/options.js'
import { Codec, Encoding } from '../../../format/enums.js'
import type { Sink } from '../../../io/sink.js'
import type { BatchConsumer } from '../../batch.js'
import type { Engine } from '../../file/engine.js'
import { FileWriter } from '../../file/file-writer.js'
import type { Layout } from '../../file/layout.js'

export { startEngine as startSortEngine } from '../../file/engine.js'

/** Writes the rows that `fill` gives as a temporary file. Resolves to its keys, if it is encrypted. */
export async function writeRun(
  sink: Sink,
  engine: Engine,
  layout: Layout,
  rowGroupRows: number,
  fill: (out: BatchConsumer) => Promise<void>,
): Promise<DecryptionOptions | undefined> {
  const columns = layout.leaves.map(leaf => ({ leaf, encodings: [Encoding.PLAIN], hasBloomFilter: false }))
  const { encryptor, decryption } = (await engine.encryptor?.throwaway()) ?? {}
  const runEngine = { ...engine, codec: Codec.SNAPPY, encryptor }
  const writer = new FileWriter(sink, runEngine, { ...layout, columns }, { rowGroupRows })
  await fill(writer)
  await writer.finish()
  return decryption
}
