// rclone as an S3 server on loopback. It checks signatures, and keeps each bucket in a folder.
import { execFileSync, spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const TOOL_FOLDER = fileURLToPath(new URL('../../.cache/tools/rclone', import.meta.url))

function prepareRclone() {
  const installed = join(TOOL_FOLDER, 'bin/rclone')
  if (existsSync(installed)) return installed
  if (spawnSync('rclone', ['serve', 's3', '--help'], { encoding: 'utf8' }).stdout?.includes('serve s3')) return 'rclone'
  if (spawnSync('micromamba', ['--version']).error) {
    throw new Error('The S3 tests need rclone 1.65 or later on the PATH, or micromamba to install it.')
  }
  const options = ['--quiet', '--yes', '--prefix', TOOL_FOLDER, '--override-channels', '--channel', 'conda-forge']
  execFileSync('micromamba', ['create', ...options, 'rclone=1.73'], { stdio: ['ignore', 2, 2] })
  return installed
}

/** It caches listings, so files that are put straight into `folder` must be there before it starts. */
export async function startS3Server(folder, bucket, { accessKeyId, secretAccessKey }) {
  mkdirSync(join(folder, bucket), { recursive: true })
  const options = ['--addr', '127.0.0.1:0', '--auth-key', `${accessKeyId},${secretAccessKey}`, '--config', '']
  const caching = ['--cache-dir', `${folder}-cache`]
  const server = spawn(prepareRclone(), ['serve', 's3', folder, ...options, ...caching], {
    stdio: ['ignore', 'ignore', 'pipe'],
  })
  const exited = once(server, 'exit')
  const endpoint = await new Promise((resolve, reject) => {
    let log = ''
    server.stderr.on('data', text => {
      log += text
      const [, address] = /(http:\/\/127\.0\.0\.1:\d+)\//.exec(log) ?? []
      if (address) resolve(address)
    })
    exited.then(() => reject(new Error(`rclone ended: ${log}`)), reject)
  })
  return {
    endpoint,
    async stop() {
      server.kill()
      await exited
    },
  }
}
