import { showCount, showSize, showText } from '../display/text.js'
import { toJson } from '../display/values.js'
import { type CompactReport, compact, type DatasetSize } from '../index.js'
import { byteSize, parseFlags, UsageError } from './flags/arguments.js'
import { WRITE_FLAGS, WRITE_USAGE, writeOptions } from './flags/write-flags.js'
import { print } from './print/output.js'
import { withProgress } from './print/progress.js'
import { sectionLines } from './print/sections.js'
import { alignRows } from './print/terminal.js'

export const usage = `Usage: marquetry compact FOLDER [options]

Merges the small files of each partition of FOLDER into large ones. FOLDER may be a Delta table.
Safe to stop at any moment.

  --dry-run               Report what would be merged, and change nothing
  --target-size SIZE      Of a new file (256MiB). Files of under half of it are merged
  --all                   List every folder that is merged
  --json                  The report as one JSON object
${WRITE_USAGE}`

const FLAGS = {
  'dry-run': { type: 'boolean' },
  'target-size': { type: 'string' },
  all: { type: 'boolean' },
  json: { type: 'boolean' },
  ...WRITE_FLAGS,
} as const

const BRIEF_FOLDERS = 10

const sizeCells = ({ files, bytes, rows }: DatasetSize): string[] => [
  showCount(files),
  showSize(bytes),
  showCount(rows),
]

function reportLines({ before, after, partitions, dryRun }: CompactReport, showsAll: boolean): string[] {
  const totals = [
    ['', 'Files', 'Size', 'Rows'],
    ['Before', ...sizeCells(before)],
    [dryRun ? 'After (estimate)' : 'After', ...sizeCells(after)],
  ]
  return [
    ...alignRows(totals, [false, true, true, true]),
    ...sectionLines(
      {
        title: dryRun ? 'To merge' : 'Merged',
        items: partitions,
        briefLines: BRIEF_FOLDERS,
        headings: ['folder', 'files before', 'after', 'size before', 'after'],
        toRight: [false, true, true, true, true],
        cells: merged => [
          showText(merged.folder || './'),
          ...[merged.before.files, merged.after.files].map(showCount),
          ...[merged.before.bytes, merged.after.bytes].map(showSize),
        ],
      },
      showsAll,
    ),
    ...(partitions.length === 0 ? ['', 'There is nothing to merge.'] : dryRun ? ['', 'Nothing was changed.'] : []),
  ]
}

export async function run(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, FLAGS)
  if (positionals.length !== 1) throw new UsageError(`Expected one folder, but received ${positionals.length}.`)
  const options = {
    ...writeOptions(flags),
    targetFileBytes: byteSize('--target-size', flags['target-size']),
    dryRun: flags['dry-run'],
  }
  const report = await withProgress(show =>
    compact(positionals[0], {
      ...options,
      onProgress: ({ filesDone, totalFiles, rowsDone, totalRows }) =>
        show(
          totalRows > 0 ? rowsDone / totalRows : filesDone / totalFiles,
          `${showCount(rowsDone)} of ${showCount(totalRows)} rows`,
        ),
    }),
  )
  await print(flags.json ? [toJson(report)] : reportLines(report, flags.all ?? false))
}
