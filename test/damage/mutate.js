// Seeded changes to a dissected file, each of which leaves the rest of it readable.
import { times } from '../support/random.js'
import { descendants, isBoolean, isInteger, Wire } from './thrift-tree.js'

const POWERS = [7n, 8n, 16n, 20n, 24n, 28n, 31n, 32n, 40n, 53n, 63n].map(exponent => 2n ** exponent)
const EDGES = [0n, -1n, ...POWERS.flatMap(power => [power - 1n, power, -power])]
const EDGE_BYTES = [0, 1, 2, 3, 0x10, 0x1f, 0x42, 0x7f, 0x80, 0xff]
const CRC_FIELD = 4

function changeValue(random, node) {
  if (isBoolean(node)) node.wire = Wire.TRUE + Wire.FALSE - node.wire
  else if (isInteger(node)) {
    const { value } = node
    const near = [value - 1n, value + 1n, 2n * value, value / 2n, -value]
    // The small numbers are those of the enums.
    node.value = random.pick([random.pick(EDGES), random.pick(near), BigInt(random.between(0, 21))])
  } else if (Array.isArray(node.value)) node.value.length = random.between(0, node.value.length)
  else node.value = random.bytes(node.wire === Wire.BINARY ? random.skewed(0, 40) : node.value.length)
}

function retype(random, node) {
  node.wire = random.pick(Object.values(Wire))
  if (isInteger(node)) node.value = random.pick(EDGES)
  else node.value = node.wire >= Wire.LIST ? [] : random.bytes(node.wire === Wire.I8 ? 1 : 8)
}

const TREE_CHANGES = [
  ...times(8, () => changeValue),
  retype,
  (_, node, siblings) => siblings.splice(siblings.indexOf(node), 1),
  (random, node, siblings) => siblings.push(...times(random.skewed(1, 4), () => structuredClone(node))),
  (_, __, siblings) => siblings.reverse(),
  (random, node) => Object.assign(node, { id: random.between(1, 19) }),
  (random, node) => Object.assign(node, { claimed: random.pick(POWERS) }),
]

function changeTree(random, tree) {
  const found = descendants(tree)
  if (found.length === 0) return
  const { node, parent } = random.pick(found)
  node.isChanged = true
  random.pick(TREE_CHANGES)(random, node, parent.value)
}

/** Where values start, if the body is PLAIN byte arrays. Levels have a length before them too, and count as one. */
function valueStarts(body) {
  const view = new DataView(body.buffer, body.byteOffset, body.length)
  const starts = [0]
  for (let at = 0; at + 4 < body.length; at += 4 + view.getUint32(at, true)) starts.push(at + 4)
  return starts
}

/** Aims at the first bytes of a value, where a Variant or WKB has its header, counts and offsets. */
function changeBody(random, { tree, body }) {
  tree.value = tree.value.filter(field => field.id !== CRC_FIELD)
  const at = random.pick(valueStarts(body)) + random.skewed(0, 48)
  if (at < body.length) body[at] = random.chance(0.5) ? random.pick(EDGE_BYTES) : body[at] ^ (1 << random.between(0, 7))
}

function changeOnce(random, { footer, chunks }) {
  const { pages, extras, isCompressed } = random.pick(chunks)
  const part = random.between(0, 9)
  // Codec libraries differ on which damage they notice, so compressed bodies are left alone.
  if (part < 3 && !isCompressed) changeBody(random, random.pick(pages))
  else if (part < 5) changeTree(random, random.pick(pages).tree)
  else if (part < 7 && extras.length > 0) changeTree(random, random.pick(extras).tree)
  else if (part < 8) changeTree(random, footer.value.find(field => field.id === 2) ?? footer)
  else changeTree(random, footer)
}

export function mutate(random, anatomy) {
  const mutant = structuredClone(anatomy)
  for (let left = random.pick([1, 1, 1, 2, 3]); left > 0; left--) changeOnce(random, mutant)
  return mutant
}
