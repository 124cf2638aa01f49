// The files that a folder, a glob or a list stands for, and the one format that they have.
import { lstat, readdir, stat } from 'node:fs/promises'
import { basename, extname, join } from 'node:path'
import picomatch from 'picomatch/posix.js'
import { discover, inOrder, pathOf, scanLocalPattern } from '../../dataset/list/discover.js'
import type { Member } from '../../dataset/list/member.js'
import { partitionsOf } from '../../dataset/list/partitions.js'
import { isHidden } from '../../dataset/list/store.js'
import type { Source } from '../../index.js'
import { fileError } from '../../io/file.js'
import { isS3 } from '../../io/s3/options.js'
import { OPEN_RULES, resolveOptions } from '../../read/file/options.js'
import { emptyStats } from '../../read/file/stats.js'
import { ParquetError } from '../../support/errors.js'
import { ignore } from '../../support/promises.js'
import { formatOfName, inputFormat } from '../formats.js'
import { type FileSource, isPath, namesMany, type Resources, seekable } from '../input.js'
import type { ConvertOptions, FormatName } from '../options.js'
import { type OpenSource, openDatasetInput } from '../parquet.js'
import { type InputFile, readFiles, someOf, withInput } from './read.js'

type Listed = Member & { source: Source; isChosen: boolean }

/** Formats whose files can be read together. */
const FAMILIES: Partial<Record<FormatName, FormatName>> = { tsv: 'csv', json: 'jsonl', arrows: 'arrow' }
const familyOf = (format?: FormatName): FormatName | undefined => format && (FAMILIES[format] ?? format)

/**
 * A local glob such as `*.csv`, or undefined for any other input. The listing of a dataset would go through every folder
 * beneath it, and refuse a table there, which may well be the output.
 */
async function matchesOf(pattern: string): Promise<string[] | undefined> {
  const format = formatOfName(pattern)
  if (!format || format === 'parquet' || isS3(pattern) || (await stat(pattern).catch(ignore))) return undefined
  const { base, glob } = await scanLocalPattern(pattern)
  const isMatch = picomatch(glob)
  const visit = async (prefix: string, depth: number): Promise<{ path: string }[]> => {
    const found: { path: string }[][] = []
    for (const name of await readdir(join(base, prefix)).catch(error => unlessNoFolder(error, join(base, prefix)))) {
      const path = prefix + name
      if (isHidden(name)) continue
      if (isMatch(path) && !(await stat(join(base, path)).catch(ignore))?.isDirectory()) found.push([{ path }])
      else if (depth > 1 && !(glob.includes('**') && (await lstat(join(base, path))).isSymbolicLink()))
        found.push(await visit(`${path}/`, depth - 1))
    }
    return found.flat()
  }
  const depth = glob.includes('**') ? Number.POSITIVE_INFINITY : glob.split('/').length
  return inOrder(await visit('', depth)).map(({ path }) => join(base, path))
}

const unlessNoFolder = (error: NodeJS.ErrnoException, path: string): Promise<string[]> =>
  ['ENOENT', 'ENOTDIR'].includes(error.code ?? '') ? Promise.resolve([]) : Promise.reject(fileError(error, path))

async function listOne(source: Source, isMany: boolean, { s3, signal }: ConvertOptions): Promise<Listed[]> {
  const options = resolveOptions({ s3, signal }, OPEN_RULES)
  const named = isMany ? ((await matchesOf(source as string)) ?? (source as string)) : [source]
  const { members } = await discover(named, options, { signal, traffic: emptyStats() })
  if (members.length === 0) throw new ParquetError('NOT_FOUND', 'There are no files here.', { source: String(source) })
  return members.map(member => ({
    ...member,
    source: isMany ? (member.location as string) : source,
    isChosen: !isMany,
  }))
}

async function list(input: string | FileSource[], options: ConvertOptions, resources: Resources): Promise<Listed[]> {
  if (typeof input === 'string') return listOne(input, true, options)
  if (input.length === 0) throw new ParquetError('INVALID_ARGUMENT', 'The list of inputs is empty.')
  const lists: Listed[][] = []
  for (const [index, item] of input.entries()) {
    const source = isPath(item) ? await pathOf(item) : item
    const isMany = typeof source === 'string' && (await namesMany(source))
    const listed = await listOne(await seekable(source, options, resources), isMany, options)
    const inList = (member: Listed): Listed => ({
      ...member,
      partition: partitionsOf(member.name.replaceAll('\\', '/'), true),
    })
    lists.push(
      isPath(source) ? listed.map(each => (isMany ? inList(each) : each)) : [{ ...listed[0], name: `source ${index}` }],
    )
  }
  return lists.flat()
}

/** Beside files whose extensions name a format, a README or the like is no input. A file without an extension is one. */
function withoutStrays(files: Listed[], from: FormatName | undefined): Listed[] {
  const isNamedRight = ({ name }: Listed): boolean => {
    // A rotated log ends in a number.
    const format = formatOfName(name.replace(/[.-][\d-]+(\.gz)?$/, ''))
    return !!format && (!from || familyOf(format) === familyOf(from))
  }
  const isBare = ({ name }: Listed): boolean => !extname(name) && !/^(readme|license)$/i.test(basename(name))
  return files.some(isNamedRight) ? files.filter(file => file.isChosen || isNamedRight(file) || isBare(file)) : files
}

/** Undefined for a file of no bytes. */
const formatOf = (file: Listed, options: ConvertOptions): Promise<FormatName | undefined> =>
  formatOfName(file.name) === 'parquet' && !options.from && !/\.gz$/i.test(file.name)
    ? Promise.resolve('parquet')
    : withInput(file, options, async input => (input.head ? (options.from ?? inputFormat(input)) : undefined))

export async function openMany(
  input: string | FileSource[],
  options: ConvertOptions,
  resources: Resources,
): Promise<OpenSource> {
  const name = typeof input === 'string' ? input : undefined
  const all = await list(input, options, resources)
  const files: (Listed & InputFile)[] = []
  for (const file of withoutStrays(all, options.from)) {
    const format = await formatOf(file, options)
    if (format) files.push({ ...file, format })
  }
  const [first] = files
  if (!first) throw new ParquetError('NOT_FOUND', 'There are only files of no bytes here.', { source: name })
  const other = files.find(({ format }) => familyOf(format) !== familyOf(first.format))
  if (other) {
    const reason = `The inputs have several formats: ${first.name} is ${first.format}, and ${other.name} is ${other.format}. Choose some with a glob, or with the from option.`
    throw new ParquetError('INVALID_ARGUMENT', reason)
  }
  const paths = files.map(file => file.name)
  const taken = new Set(paths)
  const passed = all.map(file => file.name).filter(path => !taken.has(path))
  const notes = passed.length > 0 ? [`Passed over as empty or of another format: ${someOf(passed)}.`] : []
  const known = { from: first.format, paths, notes }
  if (first.format !== 'parquet') return { ...known, read: context => readFiles(files, context) }
  // A folder that is opened as such has the recorded types of its keys.
  const sources = name && passed.length === 0 ? name : files.map(file => file.source)
  const parquet = await openDatasetInput(sources, options, resources)
  return { ...known, parquet }
}
