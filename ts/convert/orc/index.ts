// ORC files, which are read a stripe at a time and never written.
import type { Field } from '../../format/fields.js'
import { selectBackend } from '../../platform/select-backend.js'
import { emptyStats } from '../../read/file/stats.js'
import { throwIfAborted } from '../../support/abort.js'
import { atPlace, ParquetError, quote } from '../../support/errors.js'
import { DEFAULT_LIMITS } from '../../support/limits.js'
import { inTurn } from '../../support/turns.js'
import { withoutNulls } from '../../table/chunk.js'
import { Table } from '../../table/table.js'
import { resolveFields } from '../../write/schema/fields.js'
import type { Format, Input, ReadContext, Rows } from '../format.js'
import { withOverrides } from '../overrides.js'
import { Budget } from './bounds.js'
import { columnReader, presenceReader, SLOT_BYTES } from './columns.js'
import { numberAt } from './runs.js'
import { loadStripe, Stream } from './stripe.js'
import { type OrcFile, openOrc } from './tail.js'
import { nanosecondsAt, type Offsets, offsetsIn } from './times.js'
import { descendantsOf, describe, isTimestamp, isUnscaled, type OrcType, rootOf, type Scales } from './types.js'

const BATCH_BYTES = 2 ** 25
const FIRST_BATCH_ROWS = 2 ** 8
const MAX_BATCH_ROWS = 2 ** 16

/** A first pass, over only the fractions of timestamps and the scales of decimals whose type has none. */
async function findScales(file: OrcFile, root: OrcType, signal?: AbortSignal): Promise<Scales> {
  const types = descendantsOf(root).filter(type => isTimestamp(type) || isUnscaled(type))
  const scales: Scales = new Map(types.map(({ id }) => [id, 0]))
  for (const information of file.stripes) {
    const open = types.filter(type => !isTimestamp(type) || scales.get(type.id) === 0)
    if (open.length === 0) break
    if (information.rowCount === 0) continue
    const stripe = await loadStripe(
      file,
      information,
      open.map(({ id }) => id),
      [Stream.SECONDARY],
    )
    for (const type of open) {
      const isTime = isTimestamp(type)
      for (const words of stripe.column(type.id).integers(Stream.SECONDARY, !isTime).rest()) {
        let scale = scales.get(type.id) as number
        for (let at = 0; at < words.length; at += 2)
          scale = Math.max(scale, isTime ? nanosecondsAt(words, at) % 1000 && 9 : numberAt(words, at))
        scales.set(type.id, scale)
        await inTurn(() => throwIfAborted(signal))
      }
    }
  }
  return scales
}

/** The stripes of a file nearly always name the same zone. */
function rememberingLastZone({ isFromJava }: OrcFile): (name: string | undefined) => Offsets {
  let last: { name: string | undefined; offsets: Offsets } | undefined
  return name => {
    if (!last || last.name !== name) last = { name, offsets: offsetsIn(name, isFromJava) }
    return last.offsets
  }
}

async function* tablesOf(
  file: OrcFile,
  root: OrcType,
  fields: Field[],
  { options, signal }: ReadContext,
): AsyncGenerator<Table> {
  const { limits, stripes } = file
  const ids = descendantsOf(root).map(({ id }) => id)
  const offsetsOf = rememberingLastZone(file)
  const targetBytes = Math.min(BATCH_BYTES, limits.decodedBytes / 4)
  // Lists and strings show their sizes only as they are read, so each batch is sized by the one before.
  let batchRows = Math.min(FIRST_BATCH_ROWS, Math.ceil(targetBytes / (ids.length * SLOT_BYTES)))
  for (const [index, information] of stripes.entries()) {
    if (information.rowCount === 0) continue
    const stripe = await loadStripe(file, information, ids, Object.values(Stream))
    const offsets = (): Offsets => offsetsOf(stripe.writerZone)
    const context = {
      file,
      stripe,
      offsets,
      dictionaries: new Budget(limits, 'decodedBytes', 'The dictionaries of a stripe'),
    }
    const readPresence = presenceReader(stripe.column(root.id))
    const readers = fields.map((field, at) =>
      atPlace({ column: field.name }, () => columnReader(root.children[at], field, context)),
    )
    for (let left = information.rowCount; left > 0; ) {
      await inTurn(() => throwIfAborted(signal))
      const rows = readPresence(withoutNulls(Math.min(left, batchRows)))
      const budget = new Budget(limits, 'decodedBytes', 'A batch of rows')
      const chunks = readers.map((read, at) => [atPlace({ column: fields[at].name }, () => read(rows, budget))])
      left -= rows.length
      batchRows = Math.min(Math.ceil((rows.length * targetBytes) / budget.spentBytes), 16 * batchRows, MAX_BATCH_ROWS)
      yield new Table(fields, chunks, rows.length, {}, emptyStats())
    }
    options.onProgress?.({ pass: 1, share: (index + 1) / stripes.length })
  }
  file.source.checkUnchanged?.()
}

/** The columns that `paths` name or lead into. If a path fits none, all stay, so that the caller can suggest a name. */
function narrowedTo(root: OrcType, paths: string[]): OrcType {
  const names = new Set(root.children.map(({ name }) => name))
  const matches = paths.map(path =>
    path
      .split('.')
      .map((_, last, steps) => steps.slice(0, last + 1).join('.'))
      .filter(prefix => names.has(prefix)),
  )
  if (matches.length === 0 || matches.some(found => found.length === 0)) return root
  const wanted = new Set(matches.flat())
  return { ...root, children: root.children.filter(({ name }) => wanted.has(name)) }
}

async function read(input: Input, context: ReadContext): Promise<Rows> {
  const { schema, signal, options, columns } = context
  const limits = { ...DEFAULT_LIMITS, ...options.limits }
  const file = await openOrc(await input.seekable(), limits, await selectBackend(options.backend), signal)
  const whole = rootOf(file)
  if (whole.children.length === 0) throw new ParquetError('UNSUPPORTED', 'The ORC file has no columns.')
  const root = columns ? narrowedTo(whole, columns) : whole
  const scales = await findScales(file, root, signal)
  const asBytes = new Set(schema?.fields.filter(({ type }) => type === 'binary').map(({ name }) => name))
  const described = root.children.map(type => describe(type, scales))
  const fields = resolveFields(
    described.map(field => (field.type === 'string' && asBytes.has(field.name) ? { ...field, type: 'binary' } : field)),
  )
  const notes = root.children
    .filter(type => descendantsOf(type).some(isUnscaled))
    .map(({ name }) => `The decimals of ${quote(name)} have no stated scale, and got the largest among their values.`)
  const names = new Set(fields.map(({ name }) => name))
  const given = root === whole ? schema : schema && { fields: schema.fields.filter(({ name }) => names.has(name)) }
  return { schema: { fields: withOverrides(fields, given) }, batches: tablesOf(file, root, fields, context), notes }
}

export const format: Pick<Format, 'read'> = { read }
