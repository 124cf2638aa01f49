import { mkdirSync } from 'node:fs'
import { serveFolderAsBucket } from '../support/s3-folder.js'

/** Serves a folder on loopback. `env` sends an example's `s3://` URLs there, whichever bucket they name. */
export async function serveBucket(folder) {
  mkdirSync(folder, { recursive: true })
  const { s3, close } = await serveFolderAsBucket(folder)
  const env = {
    AWS_ENDPOINT_URL_S3: s3.endpoint,
    AWS_ACCESS_KEY_ID: s3.credentials.accessKeyId,
    AWS_SECRET_ACCESS_KEY: s3.credentials.secretAccessKey,
  }
  return { url: `${s3.endpoint}/bucket`, env, close }
}
