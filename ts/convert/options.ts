import type { WriteOptions } from '../index.js'

export interface ConvertOptions extends WriteOptions {
  avroCodec?: 'deflate' | 'snappy' | 'none'
}
