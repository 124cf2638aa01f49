// What can be profiled: columns, and the members and elements within them.
import { type Field, ParquetError, type Schema } from '../../index.js'
import { suggest } from '../../support/suggest.js'

export interface Target {
  /** Such as `total`, `place.city`, `tags[]`, `items[].sku` or `attrs[].key`. */
  name: string
  field: Field
  /** The column to read. A map is read whole. */
  selector: string[]
  /** Of the top-level column, if another has its name. It is then read whole, by this position. */
  position?: number
  /** The fields from the top-level column down to this one. */
  route: Field[]
  /** Whether it lies in a list or a map, so that a row has any number of its values. */
  isRepeated: boolean
}

function targetsAt(target: Target): Target[] {
  const { name, field, selector, route } = target
  const below = (suffix: string, child: Field, changes: Partial<Target>): Target[] =>
    targetsAt({ ...target, name: name + suffix, field: child, route: [...route, child], ...changes })
  if (field.type === 'list') return [target, ...below('[]', field.element, { isRepeated: true })]
  if (field.type === 'map')
    return [
      target,
      ...below('[].key', field.key, { isRepeated: true }),
      ...below('[].value', field.value, { isRepeated: true }),
    ]
  if (field.type !== 'struct' || field.annotation === 'variant') return [target]
  const isInMap = route.some(({ type }) => type === 'map')
  const members = field.fields.flatMap(member =>
    below(`.${member.name}`, member, isInMap ? {} : { selector: [...selector, member.name] }),
  )
  return [target, ...members]
}

/** Each column, followed by what lies within it. */
export function targetsOf({ fields }: Schema): Target[] {
  const uses = new Map<string, number>()
  for (const { name } of fields) uses.set(name, (uses.get(name) ?? 0) + 1)
  return fields.flatMap((field, at) => {
    const { name } = field
    const position = uses.get(name) === 1 ? undefined : at
    return targetsAt({ name, field, selector: [name], position, route: [field], isRepeated: false })
  })
}

/** `items.sku` also finds `items[].sku`. */
export function findTarget(schema: Schema, column: string | readonly string[]): Target {
  const name = [column].flat().join('.')
  const all = targetsOf(schema)
  const isAtPath = ({ route }: Target): boolean =>
    route.length === column.length && route.every((field, step) => field.name === column[step])
  const target =
    (typeof column === 'string' ? undefined : all.find(isAtPath)) ??
    all.find(each => each.name === name && each.route.length === 1) ??
    all.find(each => each.name === name) ??
    all.find(each => each.name.replaceAll('[]', '') === name)
  if (target) return target
  const names = all.map(each => each.name)
  throw new ParquetError('UNKNOWN_COLUMN', `There is no such column. ${suggest(name, names)}`, { column: name })
}

/** Calls `visit` with each value of the last field of `route` that lies in `value`, which is of the field at `depth`. */
export function visitValues(value: unknown, route: Field[], depth: number, visit: (value: unknown) => void): void {
  const [field, child] = [route[depth], route[depth + 1]]
  if (!child) visit(value)
  else if (field.type === 'struct')
    visitValues(value === null ? null : (value as Record<string, unknown>)[child.name], route, depth + 1, visit)
  else if (value !== null) {
    const items =
      field.type === 'map' && child === field.key ? (value as unknown[]).keys() : (value as unknown[]).values()
    for (const item of items) visitValues(item, route, depth + 1, visit)
  }
}
