// From the footer's list of types to a tree, and from that to fields.
import { EDGE_ALGORITHMS } from '../../format/annotations.js'
import type { FieldDescription } from '../../index.js'
import { ParquetError } from '../../support/errors.js'
import { overLimit } from '../../support/limits.js'
import { MAX_DEPTH } from '../../write/schema/fields.js'
import { badMetadata } from './bounds.js'
import type { Message } from './protobuf.js'
import type { OrcFile } from './tail.js'

/** By their number. */
const KINDS = [
  ...['boolean', 'tinyint', 'smallint', 'int', 'bigint', 'float', 'double', 'string', 'binary', 'timestamp'],
  ...['array', 'map', 'struct', 'union', 'decimal', 'date', 'varchar', 'char', 'instant', 'geometry', 'geography'],
] as const

/** Where Parquet's name is another. */
const TYPE_NAMES: Record<string, string> = {
  tinyint: 'int8',
  smallint: 'int16',
  int: 'int32',
  bigint: 'int64',
  varchar: 'string',
  char: 'string',
}

const ACID_COLUMNS = 'operation,originaltransaction,bucket,rowid,currenttransaction,row'
const MAX_PRECISION = 38

export interface OrcType {
  /** The column id, by which streams name it. */
  id: number
  /** Undefined for one that is newer than this reader. */
  kind: string | undefined
  name: string
  children: OrcType[]
  stored: Message
}

/** What only the values of a column show, by column id: the most digits that any has after the point. */
export type Scales = Map<number, number>

export const descendantsOf = (type: OrcType): OrcType[] => [type, ...type.children.flatMap(descendantsOf)]

/** Hive 0.11 gave each decimal a scale of its own, and the type none. */
export const isUnscaled = ({ kind, stored }: OrcType): boolean => kind === 'decimal' && !stored.number(5)
export const isTimestamp = ({ kind }: OrcType): boolean => kind === 'timestamp' || kind === 'instant'

/** The branches of a union are named after their types, and after their tags too where those repeat. */
function nameBranches(branches: OrcType[]): void {
  const seen = new Set<string | undefined>()
  for (const [tag, branch] of branches.entries()) {
    branch.name = seen.has(branch.kind) ? `${branch.kind}_${tag}` : String(branch.kind)
    seen.add(branch.kind)
  }
}

/** A struct of the columns. A file of another type has one column, named `value`. */
export function rootOf({ types, limits }: OrcFile): OrcType {
  let next = 0
  const build = (name: string, depth: number, levels: number): OrcType => {
    if (depth > MAX_DEPTH) throw new ParquetError('LIMIT_EXCEEDED', `The schema nests deeper than ${MAX_DEPTH} types.`)
    if (levels > limits.schemaDepth)
      throw new ParquetError('LIMIT_EXCEEDED', overLimit(limits, 'schemaDepth', `The schema nests ${levels} levels`))
    const id = next++
    const stored = types.at(id)
    if (!stored) throw badMetadata('a type is missing')
    const kind = KINDS.at(stored.number(1) ?? 0)
    const names = stored.texts(3)
    const children = Array.from(stored.numbers(2), childId => {
      if (childId !== next) throw badMetadata('its types do not form a tree')
      const childName = kind === 'struct' ? names.next().value : ''
      if (childName === undefined) throw badMetadata('a field has no name')
      return build(childName, depth + 1, levels + (kind === 'array' || kind === 'map' ? 2 : 1))
    })
    if (kind === 'union') nameBranches(children)
    else if (kind && kind !== 'struct' && children.length !== ['array', 'map'].indexOf(kind) + 1)
      throw badMetadata(`a type ${kind} has ${children.length} subtypes`)
    return { id, kind, name, children, stored }
  }
  const root = build('value', 0, 0)
  if (next < types.length) throw badMetadata('its types do not form a tree')
  if (root.children.map(({ name }) => name.toLowerCase()).join() === ACID_COLUMNS) {
    const reason =
      'The ORC file is part of a Hive ACID table, whose rows depend on its other files. Export the table first.'
    throw new ParquetError('UNSUPPORTED', reason)
  }
  return root.kind === 'struct' ? root : { ...root, id: -1, kind: 'struct', children: [root] }
}

/** Spark stores a timestamp without a zone as a count of microseconds, and says so in an attribute. */
function isSparkLocalTime({ stored }: OrcType): boolean {
  for (const pair of stored.messages(7))
    if (pair.text(1) === 'spark.sql.catalyst.type') return pair.text(2) === 'timestamp_ntz'
  return false
}

function typeOf(type: OrcType, scales: Scales, column: string): object {
  const { id, kind, stored } = type
  const children = type.children.map(child => describe(child, scales, column))
  switch (kind) {
    case undefined:
      throw new ParquetError('UNSUPPORTED', `The ORC type ${stored.number(1)} is not supported.`, { column })
    case 'array':
      return { type: 'list', element: children[0] }
    case 'map':
      return { type: 'map', key: children[0], value: children[1] }
    case 'struct':
    case 'union':
      if (children.length > 0) return { type: 'struct', fields: children }
      throw new ParquetError('UNSUPPORTED', 'Parquet has no way to store a struct without fields.', { column })
    case 'decimal': {
      const [precision, scale] = [stored.number(5) || MAX_PRECISION, scales.get(id) ?? stored.number(6) ?? 0]
      if (precision > MAX_PRECISION || scale > precision) throw badMetadata(`it has a decimal(${precision}, ${scale})`)
      return { type: kind, precision, scale }
    }
    case 'timestamp':
    case 'instant':
      return { type: 'timestamp', unit: scales.get(id) === 9 ? 'ns' : 'us', utc: kind === 'instant' }
    case 'geometry':
    case 'geography':
      return {
        type: kind,
        crs: stored.text(8),
        algorithm: kind === 'geography' ? EDGE_ALGORITHMS[stored.number(9) ?? 0] : undefined,
      }
    default:
      if (kind === 'bigint' && isSparkLocalTime(type)) return { type: 'timestamp', unit: 'us', utc: false }
      return { type: TYPE_NAMES[kind] ?? kind }
  }
}

export const describe = (type: OrcType, scales: Scales, column = type.name): FieldDescription =>
  ({ name: type.name, nullable: true, ...typeOf(type, scales, column) }) as FieldDescription
