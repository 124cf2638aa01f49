// What `#network` provides, from node.ts or from browser.ts.
import type { S3Credentials } from '../s3/options.js'

/** Makes the AWS SDK's chain of credential providers, or gives undefined if the SDK is not installed. */
export type AwsProviderLoader = (() => Promise<(() => Promise<S3Credentials>) | undefined>) | undefined

/** In Base64. Undefined where the platform has none. */
export type Md5 = ((data: Uint8Array | string) => Promise<string | undefined>) | undefined
