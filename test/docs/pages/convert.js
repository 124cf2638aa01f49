import { mkdirSync, writeFileSync } from 'node:fs'
import { writeDataset, writeParquet } from '../../../ts/index.ts'

export async function setUp({ path }) {
  mkdirSync(path('exports'))
  for (const [id, month] of ['january', 'february'].entries()) {
    writeFileSync(path(`exports/${month}.csv`), `id,month\n${id},${month}\n`)
    await writeParquet(path(`${month}.parquet`), [{ id, month }])
  }
  await writeDataset(path('lake/orders'), [{ id: 1n }], { format: 'delta' })
  await writeParquet(path('contacts.parquet'), [
    { name: 'Ada', phone: '+4930123', remark: '=1+1' },
    { name: 'Lee, Bo', phone: null, remark: '' },
  ])
}
