// The page needs the footer of every file. For many remote files that is a large download, so it asks first.
import { filesOrTable } from '../../dataset/detect.js'
import { discover } from '../../dataset/list/discover.js'
import { DATASET_RULES } from '../../dataset/options.js'
import { showCount } from '../../display/text.js'
import type { DatasetOptions } from '../../index.js'
import { isUrl } from '../../io/location.js'
import { resolveOptions } from '../../read/file/options.js'
import { errorOf } from '../../viewer/engine/failure.js'
import { UNCONFIRMED } from '../../viewer/engine/protocol.js'
import type { Input } from '../input.js'
import { requesterFor } from './ranges.js'

const UNASKED_FILES = 100

function refuseMany(paths: string[]): void {
  const count = paths.filter(path => isUrl(path)).length
  if (count <= UNASKED_FILES) return
  throw errorOf({ message: `Opening downloads the footers of ${showCount(count)} files.`, code: UNCONFIRMED })
}

/** Opening a folder reads its footers, so its files are listed before that. */
export async function refuseManyListed(names: string[], given: DatasetOptions): Promise<void> {
  const input = names.length === 1 ? names[0] : names
  // A single HTTP address cannot be listed.
  if (!names.some(name => isUrl(name)) || (typeof input === 'string' && /^https?:/i.test(input))) return
  const options = resolveOptions(given, DATASET_RULES)
  const list = async (): Promise<string[]> =>
    (await discover(input, options, requesterFor(options.signal))).members.map(member => member.name)
  refuseMany(await filesOrTable(input, options, list, async () => []))
}

/** Opening a table reads only its log, which may name remote files wherever it is itself. */
export function refuseManyLogged(input: Input): void {
  if ('files' in input) refuseMany(input.files.map(file => file.path))
}
