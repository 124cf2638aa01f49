import { realpath } from 'node:fs/promises'
import { sep } from 'node:path'
import { isHidden } from '../dataset/list/store.js'
import type { Destination } from '../index.js'
import { ParquetError } from '../support/errors.js'
import { ignore } from '../support/promises.js'
import { isPath } from './input.js'
import { type ConvertOptions, isDataset } from './options.js'
import type { OpenSource } from './parquet.js'
import type { ConvertSource } from './source.js'

const realPathsOf = (sources: unknown[]): Promise<(string | undefined)[]> =>
  Promise.all(sources.filter(isPath).map(path => realpath(path).catch(() => undefined)))

/**
 * Reading the output would repeat rows, and leaving it out would lose those that only it has. So a conversion reads its
 * output only where the caller has named that file as an input, or has the dataset's old rows replaced.
 */
export async function refuseOverlap(
  input: ConvertSource,
  { from, paths = [] }: OpenSource,
  destination: Destination,
  options: ConvertOptions,
): Promise<void> {
  const isAdding = from === 'parquet' && isDataset(options) && !options.overwrite && !options.replaceWhere
  const output = (isAdding || paths.length > 1) && isPath(destination) && (await realpath(destination).catch(ignore))
  if (!output) return
  const [named, found] = await Promise.all([realPathsOf([input].flat()), realPathsOf(paths)])
  const refuse = (reason: string): ParquetError => new ParquetError('INVALID_ARGUMENT', reason, { source: output })
  const isPart = (path: string | undefined): boolean =>
    `${path}${sep}`.startsWith(output + sep) && !path?.slice(output.length).split(sep).some(isHidden)
  if (isAdding && [...named, ...found].some(isPart))
    throw refuse(
      'The input is part of the output, which would get those rows twice. To replace its rows, set the overwrite option.',
    )
  if (!isDataset(options) && found.includes(output) && !named.includes(output))
    throw refuse(
      'The output is among the files that the input stands for, so each run would repeat rows. Remove it or write elsewhere. To add to it, list it and the other files by name.',
    )
}
