// What each worker does. It is sent compiled modules, so it fetches nothing.
import { limitConcurrency } from '../../support/concurrency.js'
import { KernelFault } from '../contract.js'
import type { DescriptorReader } from './chunk-inputs.js'
import { type Reply, runTask, type Task } from './tasks.js'

/** Each view of a result has a buffer of its own. */
function buffersIn(result: unknown): ArrayBuffer[] {
  if (ArrayBuffer.isView(result)) return [result.buffer as ArrayBuffer]
  return result && typeof result === 'object' ? Object.values(result).flatMap(buffersIn) : []
}

export function serve(port: MessagePort, readDescriptor?: DescriptorReader): void {
  const reply = (message: Reply, transfer: ArrayBuffer[] = []): void => port.postMessage(message, transfer)
  async function answer(task: Task): Promise<void> {
    try {
      const result = await runTask(task, async work => work(), readDescriptor)
      reply({ kind: 'done', result }, buffersIn(result))
    } catch (error) {
      const isFault = error instanceof KernelFault
      reply(isFault ? { kind: 'fault', fault: error.fault, page: error.page } : { kind: 'broken' })
    }
  }
  const inOrder = limitConcurrency(1)
  port.addEventListener('message', ({ data }: MessageEvent<Task>) => inOrder(() => answer(data)))
  port.addEventListener('messageerror', () => reply({ kind: 'broken' }))
  reply({ kind: 'ready' })
}
