// Run by workerd: answers with the number of rows that it took from the posted file.
import { openParquet } from './marquetry/index.js'

export default {
  async fetch(request) {
    const wanted = Number(new URL(request.url).searchParams.get('rows'))
    const file = await openParquet(await request.bytes())
    let rowCount = 0
    for await (const batch of file.batches()) {
      rowCount += batch.numRows
      if (rowCount >= wanted) break
    }
    return Response.json(rowCount)
  },
}
