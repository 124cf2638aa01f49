// Eight processes start one Delta table and append to it at once, while some are killed and replaced.
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { expect, onTestFinished, test } from 'vitest'
import { PYTHON } from '../../scripts/python.mjs'
import { vacuum } from '../../ts/index.ts'
import { scratchFolder } from '../support/files.js'
import { serveFolderAsBucket } from '../support/s3-folder.js'
import { filesIn, rowsIn, versionCount } from '../tables/delta-writing.js'

const APPENDER = fileURLToPath(new URL('delta-appender.mjs', import.meta.url))
const COUNT_ROWS = `import sys, deltalake, pyarrow
query = deltalake.QueryBuilder().register("t", deltalake.DeltaTable(sys.argv[1]))
print(pyarrow.table(query.execute("SELECT * FROM t").read_all()).num_rows)`
const [PROCESSES, APPENDS, ROWS_PER_APPEND] = [8, 5, 3]
const scratch = scratchFolder()

/** With `share`, it is killed about that far into an append, going by how long the one before took. */
async function runWriter(job, share) {
  const count = share === undefined ? APPENDS : 1000
  const child = spawn(process.execPath, [APPENDER, JSON.stringify({ ...job, count })], {
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  onTestFinished(() => child.kill('SIGKILL'))
  const exited = once(child, 'exit')
  const times = []
  for await (const _ of createInterface(child.stdout)) {
    if (times.push(performance.now()) === 2 && share !== undefined)
      setTimeout(() => child.kill('SIGKILL'), share * (times[1] - times[0]))
  }
  expect(await exited).toEqual(share === undefined ? [0, null] : [null, 'SIGKILL'])
  return { writer: job.writer, confirmed: times.length }
}

async function runCrowd(folder, job) {
  const inSlot = async (_, slot) => [
    await runWriter({ ...job, writer: slot }, (slot + 1) / PROCESSES),
    await runWriter({ ...job, writer: PROCESSES + slot }, undefined),
  ]
  const writers = (await Promise.all(Array.from({ length: PROCESSES }, inSlot))).flat()
  await vacuum(job.location, { s3: job.s3, retentionHours: 0, force: true })
  const rows = await rowsIn(job.location, { s3: job.s3 })
  for (const { writer, confirmed } of writers) {
    const own = rows.filter(row => row.writer === writer).map(({ batch, row }) => ROWS_PER_APPEND * batch + row)
    // A writer may be killed between its commit and its word of it.
    const counts = writer < PROCESSES ? [confirmed, confirmed + 1] : [APPENDS]
    expect(counts).toContain(own.length / ROWS_PER_APPEND)
    expect(own.sort((a, b) => a - b)).toEqual([...own.keys()])
  }
  const appends = rows.length / ROWS_PER_APPEND
  expect([versionCount(folder), filesIn(folder).length]).toEqual([appends, 2 * appends])
  expect(Number(execFileSync(PYTHON, ['-c', COUNT_ROWS, folder]))).toBe(rows.length)
}

test('on disk', () => runCrowd(scratch('table'), { location: scratch('table') }))

test('on S3, which also loses answers', async () => {
  const bucket = await serveFolderAsBucket(scratch('bucket'))
  onTestFinished(bucket.close)
  let commitCount = 0
  bucket.intercept = (call, serve) => {
    const answer = serve(call)
    const isCommitted = call.method === 'PUT' && call.key.endsWith('.json') && answer[0] === 200
    return isCommitted && ++commitCount % 7 === 0 ? undefined : answer
  }
  await runCrowd(scratch('bucket/table'), { location: 's3://bucket/table', s3: bucket.s3 })
})
