// Reads and writes with less memory to spare than a new thread's stack takes. The argument is the file.
import { readdirSync } from 'node:fs'
import { encodeParquet, readTable } from '../../../dist/node/index.js'
import { assertRows, capMemory, columnsOf } from '../support.js'

const threadCount = () => readdirSync('/proc/self/task').length
const [path, backend] = [process.argv[2], 'native']

// Node's own threads start here.
const { numRows } = await readTable(path, { backend: 'ts' })
const before = threadCount()
capMemory(200 * 2 ** 20)
const copy = await encodeParquet(await readTable(path, { backend }), { backend })
assertRows(await readTable(copy, { backend }), columnsOf(numRows).id)
console.log(JSON.stringify({ newThreads: threadCount() - before }))
