// The key-value metadata of a new file: what is carried over, what the user gives, and an Arrow schema where one is needed.
import { type Field, hasTraits, primitivesOf } from '../../format/fields.js'
import { ARROW_SCHEMA_KEY } from '../../format/footer.js'
import { lazy } from '../../support/lazy.js'
import type { CategoryOrders } from '../encode/categories.js'
import type { WriteOptions } from '../options.js'
import { GEO_KEY, geoOfAnyRows } from './geoparquet.js'
import { type Metadata, metadataOf } from './keys.js'
import type { Rewrite } from './rewrite.js'
import { inTodaysCalendar } from './spark.js'

const loadArrowSchema = lazy(() => import('./arrow-schema.js'))

export async function describeNewFile(
  written: Field[],
  { metadata: given = {}, encryption }: WriteOptions,
  categories: CategoryOrders,
  rewrite: Rewrite | undefined,
): Promise<Metadata> {
  const fields = written.map(field => categories.asWritten(field))
  const columns = rewrite?.compare(fields)
  const { [ARROW_SCHEMA_KEY]: sharedSchema, ...carried } =
    (columns && rewrite?.metadataFor(columns, name => categories.factsOf([name]))) ?? {}
  // A user who copies the source's metadata wants it kept, and for these keys that means kept true.
  const stored = rewrite ? metadataOf(rewrite.footer) : {}
  const isCopied = (key: string): boolean => (key in carried || key === ARROW_SCHEMA_KEY) && given[key] === stored[key]
  const own = Object.entries(given).filter(([key]) => !isCopied(key))
  const metadata = inTodaysCalendar({ ...carried, ...Object.fromEntries(own) })
  // GeoParquet's bounds are statistics too, which a footer that anyone can read must not show.
  const geo = encryption?.plaintextFooter && geoOfAnyRows(metadata[GEO_KEY])
  if (geo) metadata[GEO_KEY] = geo

  const isNeeded = fields.some(field => primitivesOf(field).some(hasTraits))
  if (ARROW_SCHEMA_KEY in metadata || !(isNeeded || ARROW_SCHEMA_KEY in stored)) return metadata
  const { storedArrowFields, storedArrowSchema, writeArrowSchema } = await loadArrowSchema()
  const kept = rewrite && storedArrowFields(rewrite.footer)?.filter(field => columns?.isUnchanged(field.name))
  // A schema that we cannot take apart is still true of the same columns.
  if (!kept && sharedSchema && columns?.areAllUnchanged && rewrite && storedArrowSchema(rewrite.footer))
    return { ...metadata, [ARROW_SCHEMA_KEY]: sharedSchema }
  return isNeeded || kept
    ? { ...metadata, [ARROW_SCHEMA_KEY]: writeArrowSchema(fields, metadata, categories.listsOf(fields), kept) }
    : metadata
}
