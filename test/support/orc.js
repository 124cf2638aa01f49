// Small ORC files, put together by hand from the specification.
import { concat } from './byte-writer.js'

export const Kind = Object.fromEntries(
  'boolean tinyint smallint int bigint float double string binary timestamp array map struct union decimal date varchar char instant geometry geography'
    .split(' ')
    .map((name, number) => [name, number]),
)
const STREAM_KINDS = { present: 0, data: 1, length: 2, dictionary: 3, secondary: 5 }

export function varint(value) {
  const rest = BigInt(value) >> 7n
  const low = Number(BigInt(value) & 127n)
  return rest === 0n ? [low] : [low | 128, ...varint(rest)]
}

export const zigzag = value => varint(value < 0 ? -2n * BigInt(value) - 1n : 2n * BigInt(value))

/** Literals of version 1, for up to 128 values. */
export const unsigned = (...values) => [256 - values.length, ...values.flatMap(varint)]
export const signed = (...values) => [256 - values.length, ...values.flatMap(zigzag)]

/** Fields by number. An array repeats its field, and an object is a message. */
function protobuf(message) {
  const field = (id, value) => {
    if (typeof value === 'number') return [...varint(8 * id), ...varint(value)]
    const bytes = typeof value === 'string' ? Buffer.from(value) : protobuf(value)
    return concat([varint(8 * id + 2), varint(bytes.length), bytes])
  }
  return concat(
    Object.entries(message).flatMap(([id, values]) => [values ?? []].flat().map(value => field(+id, value))),
  )
}

/**
 * A file of one stripe. A column has a `kind`, its streams by name, and maybe `name`, `children`, `encoding` and more
 * fields of its `type`. `codec` is a number and a function that compresses a chunk.
 */
export function buildOrc(rowCount, columns, { codec, zone, footer, postscript } = {}) {
  const pack = bytes => {
    if (!codec) return Uint8Array.from(bytes)
    const chunk = codec[1](Uint8Array.from(bytes))
    return concat([[chunk.length << 1, chunk.length >> 7, chunk.length >> 15].map(byte => byte & 255), chunk])
  }
  const flatten = column => [column, ...(column.children ?? []).flatMap(flatten)]
  const all = flatten({ kind: Kind.struct, children: columns })
  const streams = all.flatMap((column, id) =>
    Object.keys(STREAM_KINDS)
      .filter(name => column[name])
      .map(name => ({ id, kind: STREAM_KINDS[name], bytes: pack(column[name]) })),
  )
  const data = concat(streams.map(({ bytes }) => bytes))
  const stripeFooter = pack(
    protobuf({
      1: streams.map(({ id, kind, bytes }) => ({ 1: kind, 2: id, 3: bytes.length })),
      2: all.map(({ encoding }) => encoding ?? { 1: 0 }),
      3: zone,
    }),
  )
  const types = all.map(({ kind, children = [], type }) => ({
    1: kind,
    2: children.map(child => all.indexOf(child)),
    3: kind === Kind.struct ? children.map(({ name = 'a' }) => name) : [],
    ...type,
  }))
  const stripe = { 1: 3, 3: data.length, 4: stripeFooter.length, 5: rowCount }
  const fileFooter = pack(protobuf({ 3: stripe, 4: types, 6: rowCount, ...footer }))
  const end = protobuf({ 1: fileFooter.length, 2: codec?.[0], 4: [0, 12], 8000: 'ORC', ...postscript })
  return concat([Buffer.from('ORC'), data, stripeFooter, fileFooter, end, [end.length]])
}
