// The short cut through the addon, which walks a block once to find its shapes and to fill its columns. It leaves
// anything irregular to TypeScript, so it never changes a result.
//
// A request has the text, whether columns are wanted, and the places that are known, each after its parent. The reply has
// the number of lines, or 0 if it declines them all. Then come the numbers of the irregular lines, or else what was seen
// and made at each place, known or new.
import { type Reply, Request } from '../../backend/messages.js'
import { packFlags } from '../../format/bitmap.js'
import { childrenOf, type Field, isPrimitive } from '../../format/fields.js'
import { arrayClassOf, type ChunkBase, type ColumnChunk, withoutNulls } from '../../table/chunk.js'
import { Misfit } from '../../table/misfit.js'
import { ChunkBuilder } from '../../write/input/builders.js'
import { TextKernel, type TextKernels } from '../text-kernels.js'
import type { Block } from './blocks.js'
import { BadRow, parseJson } from './parse.js'
import { ELEMENT, type Shape, type Survey } from './shape.js'
import { valueConverter } from './values.js'

/** What the addon makes of the values at one place. native/text/json_column.h has the same order. */
const Output = {
  NONE: 0,
  NULL: 1,
  /** A byte for each. */
  BOOLEAN: 2,
  SIGNED: 3,
  UNSIGNED: 4,
  FLOAT: 5,
  DATE: 6,
  /** In milliseconds. The next two are in microseconds and in nanoseconds. */
  TIMESTAMP: 7,
  TEXT: 10,
  JSON: 11,
  /** Each value as it is written, `null` too, for the rules of TypeScript. */
  SOURCE: 12,
  LIST: 13,
  MAP: 14,
  STRUCT: 15,
} as const

interface Place {
  /** A position in the plan, where the row itself is 0. */
  parent: number
  name: string
  output: number
  width: number
  isObserved: boolean
  isGiven?: boolean
}

export type Plan = Place[]

/** What the addon saw and made at one place. */
interface Finding {
  parent: number
  name: string
  valueCount: number
  presentCount: number
  kinds: number
  numbers: [traits: number, wholeDigits: number, scale: number]
  validity?: Uint8Array | null
  offsets?: Int32Array | null
  values?: Uint8Array | null
}

export interface Scan {
  lineCount: number
  /** Counted from 0. If there are any, there are no findings. */
  irregularLines: Uint32Array | null
  findings: Finding[]
}

function outputOf(field: Field, isGiven: boolean): number {
  if (field.type === 'struct') return field.annotation === 'variant' ? Output.SOURCE : Output.STRUCT
  if (field.type === 'list') return Output.LIST
  if (field.type === 'map') return outputOf(field.key, isGiven) === Output.TEXT ? Output.MAP : Output.SOURCE
  if (field.type === 'json') return isGiven ? Output.SOURCE : Output.JSON
  if (field.type === 'string' || field.type === 'enum') return field.categorical ? Output.SOURCE : Output.TEXT
  if (field.type === 'double' || field.type === 'float') return Output.FLOAT
  if (field.type === 'date') return Output.DATE
  if (field.type === 'timestamp') return Output.TIMESTAMP + ['ms', 'us', 'ns'].indexOf(field.unit)
  if (field.type === 'null') return Output.NULL
  if (field.type === 'boolean') return Output.BOOLEAN
  if (/^uint(8|16|32)/.test(field.type)) return Output.UNSIGNED
  return /^int\d/.test(field.type) ? Output.SIGNED : Output.SOURCE
}

const rowPlace = (output: number): Place => ({ parent: 0, name: '', output, width: 0, isObserved: true })

/** For a pass that only finds types. */
export function planSurvey({ root }: Survey): Plan {
  const plan = [rowPlace(Output.NONE)]
  const addMembers = (shape: Shape, parent: number): void => {
    for (const [name, member] of shape.members)
      addMembers(member, plan.push({ parent, name, output: Output.NONE, width: 0, isObserved: !member.isMixed }) - 1)
  }
  addMembers(root, 0)
  return plan
}

export function planColumns(fields: Field[], given: ReadonlySet<string>, { root }: Survey): Plan {
  const plan = [rowPlace(Output.STRUCT)]
  const add = (field: Field, name: string, parent: number, outer: Shape | undefined, isGiven: boolean): void => {
    const [output, shape] = [outputOf(field, isGiven), outer?.members.get(name)]
    const width = output < Output.TEXT && isPrimitive(field) ? arrayClassOf(field).BYTES_PER_ELEMENT : 0
    const position = plan.push({ parent, name, output, width, isObserved: shape?.isMixed === false, isGiven }) - 1
    if (output < Output.LIST) return
    for (const [index, child] of childrenOf(field).entries())
      add(child, output !== Output.STRUCT && index === 0 ? ELEMENT : child.name, position, shape, isGiven)
  }
  for (const field of fields) add(field, field.name, 0, root, given.has(field.name))
  return plan
}

function readFindings(reply: Reply, plan: Plan): Finding[] {
  const length = reply.word()
  const names = Buffer.from((reply.buffer(Uint8Array) as Uint8Array).buffer)
  let nameEnd = 0
  const nextName = (byteLength: number): string => {
    nameEnd += byteLength
    return names.toString('utf8', nameEnd - byteLength, nameEnd)
  }
  return Array.from({ length }, (_, position): Finding => {
    const { parent, name, output } = plan[position] ?? { parent: reply.word(), name: nextName(reply.word()) }
    const [valueCount, presentCount, kinds] = [reply.word(), reply.word(), reply.word()]
    const numbers: Finding['numbers'] = [reply.word(), reply.word(), reply.word()]
    const seen = { parent, name, valueCount, presentCount, kinds, numbers }
    if (!output) return seen
    const [validity, offsets, values] = [reply.buffer(Uint8Array), reply.buffer(Int32Array), reply.buffer(Uint8Array)]
    return { ...seen, validity, offsets, values }
  })
}

export async function scanBlock(kernels: TextKernels, { bytes }: Block, plan: Plan): Promise<Scan | undefined> {
  const request = new Request().words(TextKernel.READ_JSON).buffer(bytes).words(plan[0].output)
  request.list(plan.slice(1), ({ parent, output, width, isObserved, name }) =>
    request.words(parent, output, width, isObserved).buffer(Buffer.from(name)),
  )
  const reply = await kernels.send(request)
  const lineCount = reply.word()
  if (lineCount === 0) return undefined
  const irregularLines = reply.buffer(Uint32Array)
  return { lineCount, irregularLines, findings: irregularLines ? [] : readFindings(reply, plan) }
}

export function addFindings(survey: Survey, { findings }: Scan): void {
  const shapes: (Shape | undefined)[] = []
  for (const [position, { parent, name, valueCount, kinds, numbers }] of findings.entries()) {
    const outer = valueCount > 0 ? shapes[parent] : undefined
    const shape = position === 0 ? survey.root : outer && survey.memberOf(outer, name)
    shapes.push(shape)
    if (!shape) continue
    shape.valueCount += valueCount
    shape.addKinds(kinds)
    shape.numbers.merge(...numbers)
  }
}

function fromSource(field: Field, isGiven: boolean, offsets: Int32Array, bytes: Uint8Array): ColumnChunk {
  const [builder, convert] = [new ChunkBuilder(field, [], { bytes: 0 }), valueConverter(field, isGiven)]
  const text = Buffer.from(bytes.buffer)
  for (let slot = 1; slot < offsets.length; slot++) {
    if (offsets[slot] === offsets[slot - 1]) builder.addEmpty()
    else builder.add(convert(parseJson(text.toString('utf8', offsets[slot - 1], offsets[slot]))))
  }
  return builder.finish()
}

/** Undefined if a value does not fit its field. */
export function chunksOf(fields: Field[], plan: Plan, { findings }: Scan): ColumnChunk[] | undefined {
  let position = 1
  /** `wanted` of the slots are not under a null. */
  const next = (field: Field, length: number, wanted: number): ColumnChunk => {
    const { output, isGiven = false } = plan[position]
    const { presentCount, validity = null, ...made } = findings[position++]
    const [offsets, values] = [made.offsets as Int32Array, made.values ?? new Uint8Array()]
    if (!field.nullable && presentCount < wanted) throw new Misfit('A value is required.')
    if (output === Output.SOURCE) return fromSource(field, isGiven, offsets, values)
    const hasNulls = field.nullable && presentCount < length
    const base: ChunkBase = hasNulls ? { length, nullCount: length - presentCount, validity } : withoutNulls(length)
    if (field.type === 'struct')
      return { layout: 'struct', ...base, children: field.fields.map(child => next(child, length, presentCount)) }
    if (!isPrimitive(field)) {
      const children = childrenOf(field).map(child => next(child, offsets[length], offsets[length]))
      const entries: ColumnChunk = { layout: 'struct', ...withoutNulls(offsets[length]), children }
      return { layout: 'list', ...base, offsets, child: field.type === 'map' ? entries : children[0] }
    }
    if (offsets) return { layout: 'binary', ...base, offsets, values }
    if (output === Output.BOOLEAN) return { layout: 'boolean', ...base, values: packFlags(values) }
    return { layout: 'fixed', ...base, values: new (arrayClassOf(field))(values.buffer, 0, length), stride: 1 }
  }
  try {
    return fields.map(field => next(field, findings[0].valueCount, findings[0].valueCount))
  } catch (error) {
    if (error instanceof Misfit || error instanceof BadRow) return undefined
    throw error
  }
}
