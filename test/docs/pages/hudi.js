import { HudiTable } from '../../tables/hudi-tables.js'

const columns = { id: 'int', seq: 'long', city: 'string' }
const trip = (id, city) => ({ id, seq: 1, city })

export async function setUp({ path }) {
  const table = new HudiTable(path('warehouse/trips'), 9)
  await table.base('first', 1, [trip(1, 'chennai'), trip(2, 'sao_paulo')], columns)
  table.commit(1, { columns })
  await table.base('second', 2, [trip(3, 'chennai')], columns)
  table.commit(2, { columns })
}
