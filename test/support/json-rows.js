// Random JSON Lines, as programs of all sorts spell them.
import { times } from './random.js'

const KEYS = ['"a"', '"b"', '"\\u0061b"', '""', '"1"', '"__proto__"', '"é"', '"k\\"\\n"', '"value"', '"a longer key"']
const PIECES = [
  'x',
  'plain text ',
  'é',
  '😀',
  '\\ud83d\\ude00',
  '\\u00e9',
  '\\u20AC',
  '\\n',
  '\\"',
  '\\\\',
  '\\/',
  '\\u0001',
  ',{',
]
const EDGES = [
  ...['-0', '-0.0', '0e0', '1.0', '1E3', '1e22', '1e23', '5e-324', '4e-324', '1e400', '1e-400', '0.30000000000000004'],
  ...['1.7976931348623157e308', '9007199254740991', '9007199254740992', '9007199254740992.0', '1.50000000000000000000'],
  ...[
    '9223372036854775807',
    '9223372036854775808',
    '-9223372036854775808',
    '-9223372036854775809',
    '255',
    '256',
    '-129',
  ],
  ...['18446744073709551617', '3.4028235e38', '3.5e38', '4294967295', '2147483648', 'NaN', 'Infinity', '-Infinity'],
]

const digits = (random, count) => times(count, index => random.between(index ? 0 : 1, 9)).join('')
const anyDouble = random => new Float64Array(Uint8Array.from(random.bytes(8)).buffer)[0]

export const NUMBERS = {
  small: random => String(random.between(0, 120)),
  integer: random => random.pick(['', '-']) + digits(random, random.between(1, 18)),
  price: random => `${random.between(0, 999)}.${digits(random, 2)}`,
  double: random => String((random.bits(30) / 3 ** 19 - 0.4) * 10 ** random.between(-8, 8)),
  anyDouble: random => String(anyDouble(random)),
  long: random => `${digits(random, random.between(1, 3))}.${digits(random, random.between(12, 18))}`,
  edge: random => random.pick(EDGES),
}
const SCALARS = [
  ...Object.values(NUMBERS),
  random => random.pick(['true', 'false']),
  random => `"${times(random.skewed(0, 6), () => random.pick(PIECES)).join('')}"`,
  random => `"${random.pick(PIECES)}"`,
]

/** A function that gives values of one shape, and now and then a null or a value of another. */
function anyShape(random, depth, strayShare) {
  const space = () => (random.chance(0.1) ? random.pick([' ', '\t ']) : '')
  const inner = () => anyShape(random, depth + 1, strayShare)
  let make = random.pick(SCALARS)
  if (depth === 0 || (depth < 4 && random.chance(0.25))) {
    const members = KEYS.filter(() => random.chance(depth ? 0.25 : 0.5)).map(key => [key, inner()])
    make = () => {
      const present = (random.chance(0.1) ? members.toReversed() : members).filter(() => random.chance(0.9))
      return `{${present.map(([key, value]) => `${space()}${key}${space()}:${value()}`)}${space()}}`
    }
  } else if (depth < 4 && random.chance(0.3)) {
    const element = inner()
    make = () => `[${times(random.skewed(0, 4), element)}${space()}]`
  }
  const value = () => (random.chance(0.1) ? 'null' : random.chance(strayShare) ? inner()() : make(random))
  return () => space() + (depth === 0 ? make() : value()) + space()
}

export const randomLines = (random, count) => times(count, anyShape(random, 0, random.pick([0, 0, 0.02])))

export function damaged(random, line) {
  const at = random.between(0, line.length)
  const insert = random.pick(['', '', ...'",:{}[]\\-.e0N\t', '\\ud800', '"a":1,', '"a":1,"a":1,', '\\u12'])
  return (line.slice(0, at) + insert + line.slice(at + random.between(0, 1))).toWellFormed()
}
