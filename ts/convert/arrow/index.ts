// Arrow IPC files and streams.
import { PANDAS_KEY } from '../../format/footer.js'
import { fromArrow } from '../../write/arrow/from-arrow.js'
import { readTables } from '../../write/arrow/ipc/read.js'
import { namesAnIndex } from '../../write/metadata/pandas.js'
import type { Format, Input, ReadContext, Rows } from '../format.js'
import { withOverrides } from '../overrides.js'
import { writeFile, writeStream } from './write.js'

async function read(input: Input, { schema }: ReadContext): Promise<Rows> {
  const open = () => readTables(() => input.open(), input.name)
  const tables = open()
  const { value: empty } = await tables.next()
  await tables.return(undefined)
  const stored = empty.schema.metadata?.get(PANDAS_KEY)
  const pandas = namesAnIndex(stored) ? stored : undefined
  return { schema: { fields: withOverrides(fromArrow(empty).fields, schema) }, batches: open(), pandas }
}

export const stream: Format = { read, write: writeStream }
export const format: Format = { read, write: writeFile }
