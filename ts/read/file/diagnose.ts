// Says what a file is that does not end as Parquet does.
import { ParquetError } from '../../support/errors.js'

/** How files begin that people mistake for Parquet. */
const LOOKALIKES: [start: string, kind: string][] = [
  ['\x1f\x8b', 'gzip file; decompress it first'],
  ['\x28\xb5\x2f\xfd', 'ZSTD file; decompress it first'],
  ['PK\x03\x04', 'ZIP archive or a spreadsheet'],
  ['ARROW1', 'file of Arrow IPC'],
  ['Obj\x01', 'file of Avro'],
  ['ORC', 'file of ORC; convert it first'],
  ['version https://git-lfs', 'Git LFS pointer; fetch the file that it stands for'],
]

/** `head` is the file's first bytes, as Latin-1. */
export function diagnose(head: string): ParquetError {
  if (head.startsWith('PAR1') || head.startsWith('PARE')) {
    const reason = 'The file begins as Parquet but has no footer. It was cut short, or is still being written.'
    return new ParquetError('TRUNCATED', reason)
  }
  if (head === '') return new ParquetError('NOT_PARQUET', 'The file is empty.')
  const text = /^\s*</.test(head) ? 'page of HTML or XML' : /^[\s -~]*$/.test(head) && 'text file, such as CSV or JSON'
  const kind = LOOKALIKES.find(([start]) => head.startsWith(start))?.[1] ?? text
  return new ParquetError(
    'NOT_PARQUET',
    `This is not a Parquet file: it ${kind ? `looks like a ${kind}` : 'does not end in "PAR1"'}.`,
  )
}
