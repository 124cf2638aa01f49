// From pages that the kernels can read to a job, and from the job's fault to an error.
import { type DecodedRun, type DecodeJob, KernelFault, MAX_OFFSET } from '../../backend/contract.js'
import { type LoadedPage, pageTable } from '../../backend/page-table.js'
import { PhysicalType } from '../../format/enums.js'
import type { Chunk } from '../../format/footer.js'
import type { Leaf } from '../../format/schema.js'
import { isReadAsString, type ValueOptions } from '../../table/scalars.js'
import type { ReadContext } from '../file/context.js'
import { faultError } from './faults.js'

/** What is left out is as the chunk's column has it. */
export type JobRequest = Pick<DecodeJob, 'skipRows' | 'rowCount'> & Partial<Omit<DecodeJob, 'inputs' | 'pages'>>

/** By their steps. A typed array is dear to make, and leaves nest in few ways. */
const nestings = new Map<string, Uint8Array>()
const MAX_NESTINGS = 256

export function nestingOf({ nesting }: Leaf): Uint8Array {
  const key = nesting.join('')
  if (nestings.size > MAX_NESTINGS) nestings.clear()
  if (!nestings.has(key)) nestings.set(key, new Uint8Array(nesting))
  return nestings.get(key) as Uint8Array
}

export const mustBeUtf8 = ({ field, isInVariant }: Leaf, options: ValueOptions): boolean =>
  field.physicalType === 'BYTE_ARRAY' && isReadAsString(field, isInVariant ? {} : options)

export async function runJob(
  context: ReadContext,
  chunk: Chunk,
  loaded: LoadedPage[],
  request: JobRequest,
): Promise<DecodedRun> {
  const { backend, options } = context
  const { leaf } = chunk
  const { codec = chunk.meta.codec, dictionary = null, selection = null, predicate = null } = request
  const { inputs, pages } = pageTable(loaded, codec)
  const job: DecodeJob = {
    inputs,
    pages,
    codec,
    physicalType: request.physicalType ?? PhysicalType[leaf.field.physicalType],
    typeLength: request.typeLength ?? leaf.field.typeLength ?? 0,
    nesting: request.nesting ?? nestingOf(leaf),
    utf8: request.utf8 ?? (!predicate && mustBeUtf8(leaf, options)),
    dictionary,
    skipRows: request.skipRows,
    rowCount: request.rowCount,
    selection,
    byteLimit: request.byteLimit ?? Math.min(options.limits.decodedBytes, MAX_OFFSET),
    predicate,
  }
  try {
    return await context.onThread(() => backend.decode(job))
  } catch (error) {
    throw error instanceof KernelFault ? faultError(error.fault, chunk, loaded[error.page]?.page) : error
  }
}
