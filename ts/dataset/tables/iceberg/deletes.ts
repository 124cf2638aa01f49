// Which deletes apply to which data file.
import type { Requester } from '../../../io/source.js'
import { quote } from '../../../support/errors.js'
import { sum } from '../../../support/sum.js'
import type { TableFile } from '../format.js'
import { type DeleteContext, EqualityDeletes, type KeyColumns, keyColumnsOf } from './equality-deletes.js'
import { Content, type Entry } from './manifests.js'
import type { Partition } from './partitions.js'
import { PositionDeletes, readVector, targetOf } from './position-deletes.js'

function ensure<Key, Value>(map: Map<Key, Value>, key: Key, make: () => Value): Value {
  if (!map.has(key)) map.set(key, make())
  return map.get(key) as Value
}

function joinRows(runs: ArrayLike<number>[]): Float64Array {
  const rows = new Float64Array(sum(runs, run => run.length))
  let at = 0
  for (const run of runs) {
    rows.set(run, at)
    at += run.length
  }
  return rows
}

export class Deletes {
  readonly #context: DeleteContext
  /** By the path of a data file. */
  readonly #vectors = new Map<string, Entry>()
  /** By the path of a data file, or for a whole partition. */
  readonly #positions = new Map<string | Partition, PositionDeletes>()
  /** For a partition or for all of them, and then by the ids of the columns. */
  readonly #equalities = new Map<Partition | 'all', Map<string, EqualityDeletes>>()
  readonly #keyColumns = new Map<string, KeyColumns>()

  constructor(entries: Entry[], context: DeleteContext) {
    this.#context = context
    for (const entry of entries) {
      // A path that leads outside the table is refused when the table is opened.
      context.resolve(entry.file.file_path)
      if (entry.file.content === Content.EQUALITY_DELETES) this.#addEquality(entry)
      else if (entry.isPuffin) this.#addVector(entry)
      else
        ensure(this.#positions, targetOf(entry) ?? entry.file.partition, () => new PositionDeletes(context)).add(entry)
    }
  }

  #addVector(entry: Entry): void {
    const target = entry.file.referenced_data_file
    if (typeof target !== 'string') throw new Error('a deletion vector names no data file')
    if (this.#vectors.has(target)) throw new Error(`${quote(target)} has two deletion vectors`)
    this.#vectors.set(target, entry)
  }

  #addEquality(entry: Entry): void {
    const { partition, equality_ids } = entry.file
    const ids = (equality_ids ?? []).map(Number).sort((a, b) => a - b)
    const columns = ensure(this.#keyColumns, ids.join(), () => keyColumnsOf(ids, this.#context))
    const inScope = ensure(this.#equalities, partition.spec.isUnpartitioned ? 'all' : partition, () => new Map())
    ensure(inScope, ids.join(), () => new EqualityDeletes(columns, this.#context)).add(entry)
  }

  /** Positions also apply to a file of their own commit, and values only to older files. */
  of(data: Entry): Pick<TableFile, 'loadDeletedRows' | 'deletedRowCount'> | undefined {
    const { file, sequenceNumber } = data
    const stated = this.#vectors.get(file.file_path)
    const vector = stated && stated.sequenceNumber >= sequenceNumber ? stated : undefined
    // A vector holds all the positions that were deleted before it.
    const positions = (vector ? [] : [file.file_path, file.partition])
      .flatMap(scope => this.#positions.get(scope) ?? [])
      .filter(deletes => deletes.newest >= sequenceNumber)
    const equalities = [file.partition, 'all' as const]
      .flatMap(scope => [...(this.#equalities.get(scope)?.values() ?? [])])
      .filter(deletes => deletes.newest > sequenceNumber)
    if (!vector && positions.length + equalities.length === 0) return undefined

    const loadDeletedRows = async (requester: Requester): Promise<Float64Array> => {
      const runs = vector ? [await readVector(vector, this.#context, requester)] : []
      for (const deletes of positions) runs.push(joinRows(await deletes.rowsOf(data, requester)))
      for (const deletes of equalities) runs.push(await deletes.rowsOf(data, requester))
      return joinRows(runs)
    }
    return { loadDeletedRows, deletedRowCount: equalities.length === 0 ? vector?.rowCount : undefined }
  }
}
