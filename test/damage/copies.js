// Copies of checksummed files with one byte changed, or cut short.
import assert from 'node:assert/strict'
import { Random } from '../support/random.js'
import { dissect } from './anatomy.js'
import { outcomesOf } from './outcomes.js'
import { CODECS, writeSeed } from './seeds.js'

const READS = ['table', 'filter', 'take']
const changed = (random, bytes, at) => bytes.with(at, bytes[at] ^ random.between(1, 255))

async function originals(backend, limits) {
  const files = await Promise.all(CODECS.map(codec => writeSeed(['id', 'text', 'lists'], { codec })))
  for (const file of files) {
    // Rules out a row group and some pages of the other.
    file.filter = { id: { $gte: 36 } }
    file.limits = limits
    file.pages = dissect(file.bytes).chunks.flatMap(chunk => chunk.pages)
    file.sound = await outcomesOf(file, backend, READS)
  }
  return files
}

/** Each read must give the sound values or a checksum error. Resolves to how often each read gave either. */
export async function changePageBodies(backend, limits, count) {
  const [random, files] = [new Random(1), await originals(backend, limits)]
  const tally = Object.fromEntries(READS.map(read => [read, { same: 0, refused: 0 }]))
  for (let copy = 0; copy < count; copy++) {
    const { name, bytes, filter, pages, sound } = random.pick(files)
    const { bodyOffset, body } = random.pick(pages)
    const at = bodyOffset + random.between(0, body.length - 1)
    const outcomes = await outcomesOf({ bytes: changed(random, bytes, at), filter, limits }, backend, READS)
    for (const read of READS) {
      const { code, digest } = outcomes[read]
      assert.equal(code ?? digest, code ? 'CRC_MISMATCH' : sound[read].digest, `${read} of ${name}, byte ${at}`)
      tally[read][code ? 'refused' : 'same']++
    }
  }
  return tally
}

/** Each read must give values or a foreseen error. Resolves to the codes that came. */
export async function changeOrCutAnywhere(backend, limits, count) {
  const [random, files] = [new Random(2), await originals(backend, limits)]
  const codes = new Set()
  for (let copy = 0; copy < count; copy++) {
    const { bytes, filter } = random.pick(files)
    const at = random.between(0, bytes.length - 1)
    const withoutMiddle = Buffer.concat([bytes.subarray(0, at), bytes.subarray(at + random.skewed(1, 500))])
    const cut = random.pick([bytes.subarray(0, at), bytes.subarray(at), withoutMiddle])
    for (const damaged of [changed(random, bytes, at), cut]) {
      const outcomes = await outcomesOf({ bytes: damaged, filter, limits }, backend, [random.pick(READS)])
      for (const { code } of Object.values(outcomes)) if (code) codes.add(code)
    }
  }
  return [...codes]
}
