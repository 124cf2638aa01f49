import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { defineSchema, encodeParquet, openDataset } from '../../ts/index.ts'
import { scratchFolder } from '../support/files.js'

/** Gives a function that makes a new folder of files. */
export function folderMaker() {
  const inScratch = scratchFolder()
  let folderCount = 0

  // Each entry is rows, `{ rows, schema }`, or the content itself.
  return async files => {
    const root = inScratch(String(folderCount++))
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(`${root}/${path}`), { recursive: true })
      const { rows = content, schema } = content
      const isRaw = typeof content === 'string' || content instanceof Uint8Array
      writeFileSync(
        `${root}/${path}`,
        isRaw ? content : await encodeParquet(rows, { schema: schema && defineSchema(schema), rowGroupRows: 2 }),
      )
    }
    return root
  }
}

export const rowsOf = async (input, options) => (await (await openDataset(input, options)).read()).toRows()
