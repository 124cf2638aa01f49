// A schema as the source of a TypeScript module. Text from the file goes only into string literals and plain names.
import { quote } from '../../display/text.js'
import { type Field, ParquetError, type Schema } from '../../index.js'

const ORDER_HELPER = `/** An object lists the names that are whole numbers first, so this restores the order of the file. */
const inOrder = <T extends { fields?: readonly { name: string }[] }>(names: string[], group: T): T => ({
  ...group,
  fields: names.map(name => group.fields?.find(field => field.name === name)),
})`

function literal(value: unknown): string {
  if (typeof value !== 'string') return String(value)
  return /^[\w :/+-]*$/.test(value) ? `'${value}'` : quote(value)
}

/** Only in brackets is `__proto__` an ordinary key. */
function keyOf(name: string): string {
  if (name === '__proto__') return `[${literal(name)}]`
  return /^[a-z_$][\w$]*$/i.test(name) ? name : literal(name)
}

const entriesOf = (properties: object): string[] =>
  Object.entries(properties).flatMap(([key, value]) => (value === undefined ? [] : `${key}: ${literal(value)}`))

function call(name: string, ...args: unknown[]): string {
  const given = args.slice(0, args.findLastIndex(arg => arg !== undefined) + 1)
  return `t.${name}(${given.map(literal).join(', ')})`
}

class ModuleWriter {
  needsOrder = false
  needsColumnType = false

  group(maker: string, fields: Field[], indent: string): string {
    const names = fields.map(({ name }) => name)
    const keys = Object.keys(Object.fromEntries(names.map(name => [name, true])))
    if (keys.length < names.length) {
      const column = names.find((name, at) => names.indexOf(name) < at)
      throw new ParquetError('AMBIGUOUS_COLUMN', 'Several columns have this name, which a row cannot hold.', { column })
    }
    const members = fields.map(field => `${indent}  ${keyOf(field.name)}: ${this.#column(field, `${indent}  `)},\n`)
    const source = `${maker}({\n${members.join('')}${indent}})`
    if (keys.every((key, at) => key === names[at])) return source
    this.needsOrder = true
    return `inOrder([${names.map(literal).join(', ')}], ${source})`
  }

  #column(field: Field, indent: string): string {
    const type = this.#type(field, indent)
    const source = field.nullable ? `t.optional(${type})` : type
    // What `t` has no parameter for.
    const others = entriesOf({
      type: field.type === 'int96' ? field.type : undefined,
      utc: (field.type === 'time' && field.utc) || undefined,
      annotation: field.type === 'struct' && field.annotation === 'file' ? field.annotation : undefined,
      categorical: 'categorical' in field ? field.categorical : undefined,
      fieldId: field.fieldId,
    })
    return others.length > 0 ? `{ ...${source}, ${others.join(', ')} }` : source
  }

  #type(field: Field, indent: string): string {
    switch (field.type) {
      case 'struct':
        return field.annotation === 'variant' ? call('variant') : this.group('t.struct', field.fields, indent)
      case 'list':
        return `t.list(${this.#column(field.element, indent)})`
      case 'map':
        return `t.map(${this.#column(field.key, indent)}, ${this.#column(field.value, indent)})`
      case 'decimal':
        return call('decimal', field.precision, field.scale)
      case 'time':
        return call('time', field.unit)
      case 'timestamp': {
        const options = entriesOf({ utc: field.utc && undefined, timeZone: field.timeZone })
        return `t.timestamp(${literal(field.unit)}${options.length > 0 ? `, { ${options.join(', ')} }` : ''})`
      }
      case 'int96':
        return "t.timestamp('ns', { utc: false })"
      case 'geometry':
        return call('geometry', field.crs)
      case 'geography':
        return call('geography', field.crs, field.algorithm)
      case 'binary':
        return call('binary', field.typeLength)
      case 'null':
        this.needsColumnType = true
        return "{ type: 'null' } as ColumnType<null>"
      default:
        return field.duration ? call('duration', field.duration) : call(field.type)
    }
  }
}

export function typeScriptOf({ fields }: Schema): string {
  const writer = new ModuleWriter()
  const schema = writer.group('defineSchema', fields, '')
  return [
    `import { ${writer.needsColumnType ? 'type ColumnType, ' : ''}defineSchema, type RowOf, t } from 'marquetry'`,
    ...(writer.needsOrder ? [ORDER_HELPER] : []),
    `export const schema = ${schema}`,
    'export type Row = RowOf<typeof schema>',
  ].join('\n\n')
}
