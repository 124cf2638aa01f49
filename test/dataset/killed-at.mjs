// killed-at.mjs STEP ACTION FOLDER: compacts or overwrites, and is killed just before its STEPth change to the disk.
import fs from 'node:fs/promises'
import { syncBuiltinESMExports } from 'node:module'

const [step, action, folder] = process.argv.slice(2)
let left = Number(step)
for (const name of ['rename', 'rm', 'rmdir']) {
  const real = fs[name]
  fs[name] = (...args) => (left-- === 0 ? process.kill(process.pid, 'SIGKILL') : real(...args))
}
syncBuiltinESMExports()

const { compact, writeDataset } = await import('../../dist/node/index.js')
if (action === 'compact') await compact(folder)
else
  await writeDataset(
    folder,
    [
      { x: 100, k: 'a' },
      { x: 200, k: 'c' },
    ],
    { partitionBy: ['k'], overwrite: true },
  )
