// The footer under the names of the Thrift definition.
import type { StoredFooter } from './footer.js'

/** Stands in for node-int64, in which parquetjs gives 64-bit counts. */
export class Int64 {
  readonly buffer: Buffer = Buffer.alloc(8)
  readonly offset = 0

  constructor(value = 0) {
    this.buffer.writeBigInt64BE(BigInt.asIntN(64, BigInt(value)))
  }

  toNumber(): number {
    return Number(this.buffer.readBigInt64BE())
  }

  valueOf(): number {
    return this.toNumber()
  }

  toString(radix?: number): string {
    return this.toNumber().toString(radix)
  }
}

type StoredGroup = StoredFooter['rowGroups'][number]

const describeChunk = ({ meta, filePath, fileOffset }: StoredGroup['chunkPositions'][number]) => ({
  file_path: filePath ?? null,
  file_offset: new Int64(fileOffset),
  meta_data: meta && {
    type: meta.type,
    encodings: meta.encodings,
    path_in_schema: meta.path,
    codec: meta.codec,
    num_values: new Int64(meta.levelCount),
    total_uncompressed_size: new Int64(meta.uncompressedSize),
    total_compressed_size: new Int64(meta.compressedSize),
    data_page_offset: new Int64(meta.dataPageOffset),
    dictionary_page_offset: meta.dictionaryPageOffset === undefined ? null : new Int64(meta.dictionaryPageOffset),
  },
})

export const describeFooter = (footer: StoredFooter, rowCount: number) => ({
  version: footer.version,
  schema: footer.schema.map(element => ({
    type: element.type ?? null,
    type_length: element.typeLength ?? null,
    repetition_type: element.repetition ?? null,
    name: element.name,
    num_children: element.childCount ?? null,
    converted_type: element.convertedType ?? null,
    scale: element.scale ?? null,
    precision: element.precision ?? null,
    field_id: element.fieldId ?? null,
  })),
  num_rows: new Int64(rowCount),
  row_groups: footer.rowGroups.map(group => ({
    columns: group.chunkPositions.map(describeChunk),
    total_byte_size: new Int64(group.uncompressedSize),
    num_rows: new Int64(group.rowCount),
  })),
  key_value_metadata: (footer.keyValues ?? []).map(({ key, value }) => ({
    key,
    value: value ? Buffer.from(value).toString() : null,
  })),
  created_by: footer.createdBy ?? null,
})

export type FileMetadata = ReturnType<typeof describeFooter>
