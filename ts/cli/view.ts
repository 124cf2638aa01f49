import { basename } from 'node:path'
import type { ByteSource } from '../io/source.js'
import { openSource } from '../platform/open-source.js'
import { loadFooter } from '../read/file/load-footer.js'
import { placed } from '../support/errors.js'
import { DEFAULT_LIMITS } from '../support/limits.js'
import { parseFlags, UsageError, wholeNumber } from './flags/arguments.js'
import { print } from './print/output.js'
import { requesterFor } from './view-ranges.js'
import { serveViewer } from './view-server.js'

export const usage = `Usage: marquetry view [FILE or URL] [options]

Serves a page on 127.0.0.1 that shows the rows, the schema and the layout of a Parquet file, and prints its address.

  --port N  Listen on this port, not on any free one`

const MAX_PORT = 65535

async function openChecked(location: string): Promise<ByteSource> {
  const source = await openSource(location, {}, requesterFor())
  try {
    await loadFooter(source, requesterFor(), { limits: DEFAULT_LIMITS })
    return source
  } catch (error) {
    await source.close()
    throw placed(error, { source: source.name })
  }
}

export async function run(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, { port: { type: 'string' } })
  const port = wholeNumber('--port', flags.port) ?? 0
  if (port > MAX_PORT) throw new UsageError(`Expected at most ${MAX_PORT} for --port, but received ${port}.`)
  if (positionals.length > 1) throw new UsageError(`Expected one file or URL, but received ${positionals.length}.`)
  if (positionals[0] === '-') throw new UsageError('view does not read standard input. Save it to a file first.')

  const source = positionals.length > 0 ? await openChecked(positionals[0]) : undefined
  const address = await serveViewer(source, port)
  // The source's own name, since the argument may hold credentials.
  if (source) address.searchParams.set('file', basename(source.name ?? ''))
  await print([address.href])
  if (process.stderr.isTTY) console.error('Open this address in a browser. Ctrl+C stops the viewer.')
}
