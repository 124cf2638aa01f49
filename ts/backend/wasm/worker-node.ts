// The script of a worker in Node.
import { fstatSync, readSync } from 'node:fs'
import { parentPort } from 'node:worker_threads'
import type { DescriptorReader } from './chunk-inputs.js'
import { serve } from './serve.js'

const readDescriptor: DescriptorReader = ({ number, device, inode }, target, byteOffset) => {
  const { dev, ino } = fstatSync(number)
  return dev === device && ino === inode && readSync(number, target, 0, target.length, byteOffset) === target.length
}

serve(parentPort as unknown as MessagePort, readDescriptor)
