import { parseFlags, UsageError, wholeNumber } from '../flags/arguments.js'
import { decryptionOf, KEYS_FLAGS, KEYS_USAGE } from '../flags/keys.js'
import { TABLE_FLAGS, TABLE_USAGE, tableOptions } from '../flags/table-flags.js'
import { print } from '../print/output.js'
import { serveViewer } from './server.js'
import { Sessions } from './sessions.js'

export const usage = `Usage: marquetry view [INPUT...] [options]

Serves a page on 127.0.0.1 on which to filter, sort, profile and save the rows of INPUT, and prints its address.
INPUT is a file, a URL, or a dataset: a folder, a glob, an s3:// prefix, a _metadata file, several files and folders,
or a Delta, Iceberg or Hudi table.

  --port N         Listen on this port, not on any free one
${TABLE_USAGE}
${KEYS_USAGE}`

const FLAGS = { ...TABLE_FLAGS, ...KEYS_FLAGS, port: { type: 'string' } } as const
const MAX_PORT = 65535

export async function run(args: string[]): Promise<void> {
  const { values: flags, positionals: names } = parseFlags(args, FLAGS)
  const port = wholeNumber('--port', flags.port) ?? 0
  if (port > MAX_PORT) throw new UsageError(`Expected at most ${MAX_PORT} for --port, but received ${port}.`)
  if (names.includes('-')) throw new UsageError('view does not read standard input. Save it to a file first.')

  const options = { ...tableOptions(flags), decryption: decryptionOf(flags.keys) }
  const sessions = names.length > 0 ? new Sessions(names, options) : undefined
  await sessions?.check()
  const address = await serveViewer(sessions, port)
  if (sessions) address.searchParams.set('file', sessions.title)
  await print([address.href])
  if (process.stderr.isTTY) console.error('Open this address in a browser. Ctrl+C stops the viewer.')
}
