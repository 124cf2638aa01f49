import { Dataset } from '../../ts/dataset/dataset.ts'
import { openMember } from '../../ts/dataset/list/discover.ts'
import { shareAmongFiles } from '../../ts/dataset/list/member.ts'
import { Collection } from '../../ts/dataset/scan/collection.ts'
import { openSplit } from '../../ts/index.ts'
import { DEFAULT_LIMITS } from '../../ts/support/limits.ts'
import { resolveFields } from '../../ts/write/schema/fields.ts'

/** A dataset as a table's log would state it. `files` holds, by name, what else each member has. */
export function statedDataset(root, files, fields, matchBy = 'name') {
  const [options, closing] = [{ limits: DEFAULT_LIMITS }, new AbortController()]
  const members = Object.entries(files).map(([name, stated]) => {
    const location = `${root}/${name}`
    return { name, location, partition: [], open: requester => openMember(location, options, requester), ...stated }
  })
  const columns = { fields: resolveFields(fields), keys: [], clashes: new Map(), matchBy }
  const collection = new Collection(root, members, columns, shareAmongFiles(options.limits, closing.signal))
  return new Dataset(collection, options, closing)
}

export const read = async (dataset, options) => (await dataset.read(options)).toRows()

/** Each split passes through JSON, as it would on its way to another process. */
export async function readSplits(splits) {
  const parts = await Promise.all(splits.map(async split => read(await openSplit(JSON.parse(JSON.stringify(split))))))
  return parts.flat()
}
