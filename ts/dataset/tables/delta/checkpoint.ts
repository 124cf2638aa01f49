// The actions of a checkpoint of any kind.
import { childrenOf, type Field, memberOf } from '../../../format/fields.js'
import type { ColumnSelector } from '../../../plan/projection.js'
import { sum } from '../../../support/sum.js'
import { inTurn } from '../../../support/turns.js'
import type { Table } from '../../../table/table.js'
import { readBatches } from '../collect.js'
import { isAbsolute, unescapePath } from '../storage/paths.js'
import type { TableStorage } from '../storage/storage.js'
import { type Action, parseActions } from './actions.js'
import { type Checkpoint, LOG_FOLDER } from './log-files.js'
import type { TableState } from './state.js'

const KINDS = ['protocol', 'metaData', 'add', 'remove', 'txn', 'domainMetadata', 'sidecar', 'checkpointMetadata']
const BATCH_ROWS = 4096

/** The parsed forms repeat what the texts say, at a cost for each column of the table. */
function columnsOf(action: Field): ColumnSelector[] {
  const isNeeded = ({ name }: Field): boolean =>
    name === 'stats_parsed' ? action.name === 'add' && !memberOf(action, 'stats') : name !== 'partitionValues_parsed'
  return childrenOf(action)
    .filter(isNeeded)
    .map(({ name }) => [action.name, name])
}

type Converter = (value: never) => unknown

/** Their longs stay exact. */
const UNCONVERTED = ['stats_parsed', 'txn']

/** What gives a value the form that it has in JSON, unless it has that already. */
function converterOf(field: Field): Converter | undefined {
  if (field.type === 'int64') return Number
  if (field.type === 'map') return Object.fromEntries
  if (field.type !== 'struct' || UNCONVERTED.includes(field.name)) return undefined
  const members = field.fields.map(member => ({ name: member.name, convert: converterOf(member) }))
  const converted = members.filter(({ convert }) => convert)
  return (struct: Record<string, unknown>) => {
    for (const { name, convert } of converted)
      if (struct[name] !== null) struct[name] = convert?.(struct[name] as never)
    return struct
  }
}

function actionsOf(table: Table): Action[] {
  const actions: Action[] = []
  for (const field of table.schema.fields) {
    const column = table.column(field.name)
    if (column.nullCount === column.length) continue
    const convert = converterOf(field) ?? (value => value)
    for (const value of column.toArray()) if (value !== null) actions.push({ [field.name]: convert(value as never) })
  }
  return actions
}

async function* readActions(storage: TableStorage, path: string): AsyncGenerator<Action[]> {
  if (path.endsWith('.json')) return yield* parseActions(await storage.read(path), storage, path)
  const batches = readBatches(storage, { path }, footer => {
    const columns = footer.schema.fields.filter(({ name }) => KINDS.includes(name)).flatMap(columnsOf)
    if (columns.length === 0) throw storage.damaged('this checkpoint has no actions', path)
    storage.checkEntries(footer.rowCount)
    return { columns, binary: 'string', batchRows: BATCH_ROWS }
  })
  for await (const table of batches) {
    const actions = await inTurn(() => actionsOf(table))
    // A dictionary can make a small file into long texts.
    storage.countBytes(sum(actions, ({ add, remove }) => (add ?? remove)?.path?.length ?? 0))
    storage.countBytes(sum(actions, ({ add }) => add?.stats?.length ?? 0))
    yield actions
  }
}

/** Sidecars are always in the table's own folder for them, wherever the table was when they were written. */
function sidecarPath(storage: TableStorage, path: unknown): string {
  const plain = unescapePath(String(path))
  const name = isAbsolute(plain) ? plain.replace(/.*\/_delta_log\/_sidecars\//s, '') : plain
  return storage.resolve(isAbsolute(name) ? name : `${LOG_FOLDER}/_sidecars/${name}`)
}

/** `state` is new. */
export async function applyCheckpoint(
  state: TableState,
  storage: TableStorage,
  { version, paths }: Checkpoint,
): Promise<void> {
  state.last = { path: paths[0] }
  const sidecars = new Set<string>()
  for (const path of paths) {
    for await (const actions of readActions(storage, path)) {
      state.apply(actions, true)
      for (const { sidecar } of actions) if (sidecar) sidecars.add(sidecarPath(storage, sidecar.path))
      storage.checkEntries(sidecars.size)
    }
  }
  for (const path of sidecars) for await (const actions of readActions(storage, path)) state.apply(actions, true)
  if (!state.protocol || !state.metadata) throw storage.damaged('this checkpoint lacks protocol or metaData', paths[0])
  state.version = state.checkpointVersion = version
}
