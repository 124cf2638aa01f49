// From the footer's flat list of schema elements to fields, by the rules of LogicalTypes.md for old and new shapes.
import { ParquetError } from '../support/errors.js'
import { annotationOf, ConvertedType, UNANNOTATED } from './annotations.js'
import { nameOf, PhysicalType, Repetition } from './enums.js'
import {
  type ArrowTraits,
  childrenOf,
  type Field,
  type FieldBase,
  isPrimitive,
  type PrimitiveField,
  type Schema,
} from './fields.js'
import type { SchemaElement } from './structs.js'

/** Kernels keep a level in a byte. */
const MAX_DEPTH = 255

/** One stored column. */
export interface Leaf {
  /** Its place among each row group's column chunks. */
  index: number
  field: PrimitiveField
  /** As users name it: lists add no step, and maps add `key` or `value`. */
  path: string[]
  /** As the file names it. */
  storedPath: string[]
  /** OPTIONAL or REPEATED, for each definition level. */
  nesting: number[]
  /** Read as its physical type, though it may sort in another way. */
  isAnnotationUnknown: boolean
  /** A variant marks its own text, so the options for text and bytes do not apply. */
  isInVariant: boolean
}

export interface FileSchema {
  schema: Schema
  leaves: Leaf[]
  leafOf: Map<Field, Leaf>
}

/** Gives the same columns in the same order, under other names. */
export type Renamer = (stored: FileSchema) => FileSchema

/** By the index of a leaf. */
export type TraitsByLeaf = Map<number, ArrowTraits>

interface Node {
  element: SchemaElement
  children: Node[]
  storedPath: string[]
}

const damaged = (what: string, column?: string): ParquetError =>
  new ParquetError('CORRUPT_METADATA', `The schema is damaged: ${what}.`, { column })

const NO_CHILDREN: Node[] = []

const isRepeated = (node: Node): boolean => node.element.repetition === Repetition.REPEATED
const isGroup = (node: Node): boolean => node.children.length > 0

/** A spread leaves room for 16 more items, which adds up in a schema of thousands of columns. */
const appended = <T>(items: T[], last: T): T[] => (items.length === 0 ? [last] : [...items, last])

function buildTree(elements: SchemaElement[], depthLimit: number): Node[] {
  let next = 1
  const readChildren = (parent: SchemaElement, parentPath: string[]): Node[] => {
    const children: Node[] = []
    for (let left = parent.childCount ?? 0; left > 0; left--) {
      if (parentPath.length >= Math.min(depthLimit, MAX_DEPTH)) {
        const advice = depthLimit < MAX_DEPTH ? ' Raise limits.schemaDepth if you trust the file.' : ''
        throw new ParquetError('LIMIT_EXCEEDED', `The schema nests deeper than ${parentPath.length} levels.${advice}`)
      }
      const element = elements.at(next++)
      if (!element) throw damaged('a group lacks some of its fields', parent.name)
      const storedPath = appended(parentPath, element.name)
      const node = {
        element,
        storedPath,
        children: element.childCount ? readChildren(element, storedPath) : NO_CHILDREN,
      }
      // A group with no column below it stores nothing, not even whether it is null.
      if (isGroup(node) || (element.type !== undefined && !element.childCount)) children.push(node)
    }
    return children
  }
  if (elements.length === 0) throw damaged('it is empty')
  const roots = readChildren(elements[0], [])
  if (next < elements.length) throw damaged('some fields belong to no group')
  return roots
}

class FieldBuilder {
  /** In the order of the file's columns. */
  readonly stored: Pick<Leaf, 'storedPath' | 'isAnnotationUnknown'>[] = []
  readonly #traits: TraitsByLeaf | undefined

  constructor(traits: TraitsByLeaf | undefined) {
    this.#traits = traits
  }

  field(node: Node): Field {
    const { name, repetition = Repetition.REQUIRED, fieldId } = node.element
    if (repetition < 0 || repetition > Repetition.REPEATED)
      throw damaged(`a field has the repetition ${repetition}`, name)
    const base: FieldBase = { name, nullable: repetition === Repetition.OPTIONAL }
    if (fieldId !== undefined) base.fieldId = fieldId
    return isRepeated(node) ? { ...base, type: 'list', element: this.#element(node) } : this.#typed(node, base)
  }

  /** A repeated node as the element of the list that it makes. */
  #element(node: Node): Field {
    return this.#typed(node, { name: 'element', nullable: false })
  }

  #typed(node: Node, base: FieldBase): Field {
    if (!isGroup(node)) return this.#primitive(node, base)
    const { logicalType, convertedType, name } = node.element
    const [inner] = node.children
    if (node.children.length === 1 && isRepeated(inner)) {
      const isMap =
        logicalType?.MAP || convertedType === ConvertedType.MAP || convertedType === ConvertedType.MAP_KEY_VALUE
      if (isMap && inner.children.length === 2) {
        return { ...base, type: 'map', key: this.field(inner.children[0]), value: this.field(inner.children[1]) }
      }
      if (isMap && inner.children.length === 1) return { ...base, type: 'list', element: this.field(inner.children[0]) }
      if (logicalType?.LIST || convertedType === ConvertedType.LIST) {
        const isElement =
          inner.children.length !== 1 ||
          isRepeated(inner.children[0]) ||
          inner.element.name === 'array' ||
          inner.element.name === `${name}_tuple`
        return { ...base, type: 'list', element: isElement ? this.#element(inner) : this.field(inner.children[0]) }
      }
    }
    const fields = node.children.map(child => this.field(child))
    const isVariant = logicalType?.VARIANT && fields.some(field => field.name === 'metadata' && field.type === 'binary')
    const annotation = isVariant ? 'variant' : logicalType?.FILE && 'file'
    return { ...base, type: 'struct', fields, ...(annotation && { annotation }) }
  }

  #primitive({ element, storedPath }: Node, base: FieldBase): PrimitiveField {
    const { type = -1, typeLength = 0, name } = element
    if (type < 0 || type > PhysicalType.FIXED_LEN_BYTE_ARRAY)
      throw damaged(`a field has the physical type ${type}`, name)
    const physicalType = nameOf(PhysicalType, type) as PrimitiveField['physicalType']
    const annotation = annotationOf(element)
    const field = Object.assign(base, annotation) as PrimitiveField
    if (!annotation) field.type = UNANNOTATED[type] as PrimitiveField['type']
    field.physicalType = physicalType
    if (type === PhysicalType.FIXED_LEN_BYTE_ARRAY) {
      if (typeLength <= 0) throw damaged(`a fixed-length field has the length ${typeLength}`, name)
      field.typeLength = typeLength
    }
    const isAnnotated = element.logicalType !== undefined || element.convertedType !== undefined
    if (this.#traits) Object.assign(field, this.#traits.get(this.stored.length))
    this.stored.push({ storedPath, isAnnotationUnknown: isAnnotated && !annotation })
    return field
  }
}

export function parseSchema(elements: SchemaElement[], depthLimit: number, traits?: TraitsByLeaf): FileSchema {
  const builder = new FieldBuilder(traits)
  const fields = buildTree(elements, depthLimit).map(node => builder.field(node))
  return indexLeaves(fields, builder.stored)
}

/** Freezes the fields. Without `stored`, they are of no single file. */
export function indexLeaves(fields: Field[], stored: FieldBuilder['stored'] = []): FileSchema {
  const index = { schema: { fields }, leaves: [], leafOf: new Map(), stored }
  for (const field of fields) addLeaves(index, field, [field.name], [], false)
  return index
}

function addLeaves(
  to: FileSchema & Pick<FieldBuilder, 'stored'>,
  field: Field,
  path: string[],
  outer: number[],
  isInVariant: boolean,
): void {
  // Users see these very objects, and a change would misread the file.
  Object.freeze(field)
  const nesting = field.nullable ? appended(outer, Repetition.OPTIONAL) : outer
  if (isPrimitive(field)) {
    const index = to.leaves.length
    const { storedPath = path, isAnnotationUnknown = false } = to.stored.at(index) ?? {}
    const leaf = { index, field, path, nesting, isInVariant, storedPath, isAnnotationUnknown }
    to.leaves.push(leaf)
    to.leafOf.set(field, leaf)
  } else if (field.type === 'struct') {
    Object.freeze(field.fields)
    for (const child of field.fields)
      addLeaves(to, child, [...path, child.name], nesting, isInVariant || field.annotation === 'variant')
  } else {
    childrenOf(field).forEach((child, position) => {
      const step = field.type === 'map' ? [position === 0 ? 'key' : 'value'] : []
      addLeaves(to, child, [...path, ...step], [...nesting, Repetition.REPEATED], isInVariant)
    })
  }
}

export const isInList = (leaf: Leaf): boolean => leaf.nesting.includes(Repetition.REPEATED)
export const leafName = (leaf: Leaf): string => leaf.path.join('.')
