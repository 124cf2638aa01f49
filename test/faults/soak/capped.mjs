// Runs each piece of work with too little memory to spare, then a small read, and prints the outcomes.
// Arguments: the back end, and the folder of the files.
import assert from 'node:assert/strict'
import { join } from 'node:path'
import { encodeParquet, openParquet, readTable, writeParquet } from '../../../dist/node/index.js'
import { capMemory, openFileCount, outcomeOf, using } from '../support.js'

const [backend, folder] = process.argv.slice(2)
const MIB = 2 ** 20

const read = name => readTable(join(folder, name), { backend })
const idsOf = table => table.column('id').toTypedArray()
const small = await read('small')
await encodeParquet(small, { backend, codec: 'gzip' })
// Untouched, so it costs nothing.
const zeros = new Uint8Array(256 * MIB)

const numbers = await read('pages')

const WORK = {
  'a typed array': async () => numbers.column('v').toTypedArray(),
  'one page': () => read('page-snappy'),
  'one gzip page': () => read('page-gzip'),
  'one request': () => read('page-none'),
  take: () => using(openParquet(join(folder, 'value'), { backend }), file => file.take(Array(256).fill(0))),
  write: () => writeParquet(join(folder, 'out'), { zeros: [zeros] }, { backend }),
}

// Buffers of JavaScript's own leave nothing for V8's heap when they use up memory by degrees.
if (backend === 'native') WORK['many pages'] = () => read('pages')

const before = openFileCount()
const outcomes = {}
for (const [name, work] of Object.entries(WORK)) {
  capMemory(64 * MIB)
  outcomes[name] = await outcomeOf(work(), () => {})
  assert.deepEqual(idsOf(await read('small')), idsOf(small))
}
assert.equal(openFileCount(), before)
console.log(JSON.stringify(outcomes))
