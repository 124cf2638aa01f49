// The API of parquetjs and @dsnp/parquetjs.
import * as ParquetFieldBuilder from './field-builder.js'
import { ParquetReader } from './reader.js'
import { ParquetSchema } from './schema.js'
import { ParquetTransformer, ParquetWriter } from './writer.js'

export type { ParquetCursor } from './cursor.js'
export type { FieldDefinition, ParquetType, SchemaDefinition } from './definition.js'
export type { ParquetField } from './schema.js'
export type { WriterOptions } from './writer.js'
export { ParquetFieldBuilder, ParquetReader, ParquetSchema, ParquetTransformer, ParquetWriter }

export default { ParquetFieldBuilder, ParquetReader, ParquetSchema, ParquetTransformer, ParquetWriter }
