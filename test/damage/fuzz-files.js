// npm run fuzz:files -- SECONDS [SEED]. Files with a finding go into .cache/fuzz/files. A run that does not end has hung.
import { mkdirSync, writeFileSync } from 'node:fs'
import { fuzz } from './fuzz.js'

const FOLDER = '.cache/fuzz/files'
const SLOW_MILLISECONDS = 5000
const MAX_RESIDENT_BYTES = 2 ** 30
const [seconds = 60, seed = Date.now() % 2 ** 31] = process.argv.slice(2).map(Number)
const cpuMilliseconds = ({ user, system } = process.cpuUsage()) => (user + system) / 1000

console.log(`Seed ${seed}`)
mkdirSync(FOLDER, { recursive: true })
const end = Date.now() + 1000 * seconds
let [count, findingCount, before] = [0, 0, cpuMilliseconds()]
for await (const { name, bytes, reasons, finding } of fuzz(seed)) {
  const isSlow = count++ > 0 && cpuMilliseconds() - before > SLOW_MILLISECONDS
  const isBloated = process.resourceUsage().maxRSS * 1024 > MAX_RESIDENT_BYTES
  before = cpuMilliseconds()
  if (finding || isSlow || isBloated) {
    findingCount++
    const path = `${FOLDER}/${seed}-${count}.parquet`
    writeFileSync(path, bytes)
    console.log(`${path}, from ${name}: ${finding?.stack ?? (isSlow ? 'too slow' : 'too much memory')}`)
  }
  if (Date.now() < end && !isBloated) continue
  console.log(`${count} mutants, ${reasons.size} kinds of error, ${findingCount} findings`)
  break
}
process.exitCode = findingCount > 0 ? 1 : 0
