// The structs of parquet.thrift that only encrypted files have.
import { binary, bool, type Infer, list, string, struct } from '../format/thrift/shape.js'

const Aes = struct('AesGcm', {}, { aadPrefix: [1, binary], fileId: [2, binary], needsAadPrefix: [3, bool] })

export const Algorithm = struct('EncryptionAlgorithm', {}, { AES_GCM_V1: [1, Aes], AES_GCM_CTR_V1: [2, Aes] })

/** Comes before an encrypted footer. */
export const FileCrypto = struct('FileCryptoMetaData', { algorithm: [1, Algorithm] }, { keyMetadata: [2, binary] })
export type FileCrypto = Infer<typeof FileCrypto>

/** The same facts, as a plaintext footer holds them. */
export const SignedFooter = struct('FileMetaData', { algorithm: [8, Algorithm] }, { keyMetadata: [9, binary] })

export const ColumnCrypto = struct(
  'ColumnCryptoMetaData',
  {},
  {
    footerKey: [1, struct('EncryptionWithFooterKey', {})],
    columnKey: [2, struct('EncryptionWithColumnKey', { path: [1, list(string)] }, { keyMetadata: [2, binary] })],
  },
)
export type ColumnCrypto = Infer<typeof ColumnCrypto>

export const ChunkCrypto = struct('ColumnChunk', {}, { crypto: [8, ColumnCrypto], sealedMeta: [9, binary] })
