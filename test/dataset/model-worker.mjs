// model-worker.mjs FOLDER: makes each change or read that its parent sends, and answers when it is done.
import { compact, deleteRows, openDataset, writeDataset } from '../../dist/node/index.js'

const [folder] = process.argv.slice(2)
const write = (rows, options) => writeDataset(folder, rows, { partitionBy: ['k'], ...options })

const ACTIONS = {
  append: ({ rows }) => write(rows),
  overwrite: ({ rows }) => write(rows, { overwrite: true }),
  overwritePartitions: ({ rows }) => write(rows, { overwrite: 'partitions' }),
  replace: ({ rows, user }) => write(rows, { replaceWhere: { user } }),
  delete: ({ user }) => deleteRows(folder, { user }),
  compact: () => compact(folder),
  read: async () => (await (await openDataset(folder)).read()).column('id').toArray(),
}

process.on('message', operation =>
  ACTIONS[operation.kind](operation).then(
    result => process.send({ result }),
    error => process.send({ error: error.code, message: error.stack }),
  ),
)
process.send({})
