import type { S3Credentials } from '../s3/options.js'

const SDK = '@aws-sdk/credential-provider-node'

/** The package is an optional peer. It is required in a way that bundlers do not follow, as they fail if it is absent. */
export async function loadAwsProvider(): Promise<(() => Promise<S3Credentials>) | undefined> {
  const modules = await import('node:module')
  try {
    return modules
      .createRequire(import.meta.url)(SDK)
      .defaultProvider()
  } catch (error) {
    if (Object(error).code === 'MODULE_NOT_FOUND' && String(error).includes(`'${SDK}'`)) return undefined
    throw error
  }
}
