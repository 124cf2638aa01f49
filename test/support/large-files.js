// Files that are large in one respect each. `size` counts that respect.
import { closeSync, ftruncateSync, openSync, writeSync } from 'node:fs'

const BATCH_ROWS = 1_000_000
const BLOB_BYTES = 2 ** 20
const HOLE = Buffer.alloc(2 ** 16)

/** Scattered, so that no encoding makes the file small. */
export const valueAt = (row, column) => Math.imul(row + 1, 0x9e3779b1 + 2 * column) >>> 15

function columnsOf(columnCount, start, end) {
  const columns = {}
  for (let column = 0; column < columnCount; column++) {
    const values = new Int32Array(end - start)
    for (let row = start; row < end; row++) values[row - start] = valueAt(row, column)
    columns[`c${column}`] = values
  }
  return columns
}

async function writeInBatches({ createWriter }, path, { columnCount, rowCount }, options) {
  const writer = createWriter(path, options)
  for (let start = 0; start < rowCount; start += BATCH_ROWS) {
    await writer.write(columnsOf(columnCount, start, Math.min(start + BATCH_ROWS, rowCount)))
  }
  await writer.close()
}

/** Leaves holes for runs of zeros, so that gigabytes of them take no disk. */
function sparseFile(path) {
  const descriptor = openSync(path, 'w')
  let size = 0
  return new WritableStream({
    write(bytes) {
      for (let at = 0; at < bytes.length; at += HOLE.length) {
        const part = bytes.subarray(at, at + HOLE.length)
        if (!HOLE.subarray(0, part.length).equals(part)) writeSync(descriptor, part, 0, part.length, size + at)
      }
      size += bytes.length
    },
    close() {
      ftruncateSync(descriptor, size)
      closeSync(descriptor)
    },
  })
}

const numbers = (shapeOf, optionsOf) => ({
  shapeOf,
  write: (marquetry, path, size) => writeInBatches(marquetry, path, shapeOf(size), optionsOf(size)),
})

export const LARGE_FILES = {
  columns: numbers(
    size => ({ columnCount: size, rowCount: 200 }),
    () => ({ rowGroupRows: 100 }),
  ),
  'row groups': numbers(
    size => ({ columnCount: 3, rowCount: 100 * size }),
    () => ({ rowGroupRows: 100 }),
  ),
  'rows in a row group': numbers(
    size => ({ columnCount: 3, rowCount: size }),
    size => ({ rowGroupRows: size }),
  ),
  MiB: {
    shapeOf: size => ({ columnCount: 1, rowCount: size }),
    async write({ createWriter }, path, size) {
      const writer = createWriter(sparseFile(path), { codec: 'none', rowGroupRows: 32, encodings: { blob: 'plain' } })
      const blob = new Uint8Array(BLOB_BYTES)
      for (let row = 0; row < size; row++) await writer.write({ ...columnsOf(1, row, row + 1), blob: [blob] })
      await writer.close()
    },
  },
}
