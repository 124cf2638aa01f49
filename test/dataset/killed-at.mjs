// killed-at.mjs STEP ACTION FOLDER: changes a dataset, and is killed just before its STEPth change to the disk.
import fs from 'node:fs/promises'
import { syncBuiltinESMExports } from 'node:module'

const [step, action, folder] = process.argv.slice(2)
let left = Number(step)
for (const name of ['rename', 'rm', 'rmdir']) {
  const real = fs[name]
  fs[name] = (...args) => (left-- === 0 ? process.kill(process.pid, 'SIGKILL') : real(...args))
}
syncBuiltinESMExports()

const { compact, deleteRows, writeDataset } = await import('../../dist/node/index.js')
const rows = [
  { x: 100, k: 'a' },
  { x: 200, k: 'c' },
]
const ACTIONS = {
  compact: () => compact(folder),
  delete: () => deleteRows(folder, { x: { $lt: 4 } }),
  append: () => writeDataset(folder, rows, { partitionBy: ['k'] }),
  overwrite: () => writeDataset(folder, rows, { partitionBy: ['k'], overwrite: true }),
  retype: () => writeDataset(folder, [{ x: 2, k: 20095 }], { partitionBy: ['k'], overwrite: true }),
}
await ACTIONS[action]()
