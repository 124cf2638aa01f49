// The script of each worker. It is sent compiled modules, so it fetches nothing.
import { limitConcurrency } from '../../support/concurrency.js'
import { KernelFault } from '../contract.js'
import { type Reply, runTask, type Task, type TaskResult } from './tasks.js'

const reply = (message: Reply, transfer: Transferable[] = []): void => postMessage(message, { transfer })

function viewsOf(result: TaskResult): (ArrayBufferView | null | undefined)[] {
  if (!result || !('levels' in result)) return [result].flat()
  const { values, indices, levels } = result
  return [values?.bytes, values?.offsets, indices, ...levels.flatMap(level => [level.validity, level.offsets])]
}

function buffersOf(result: TaskResult): Transferable[] {
  return [...new Set(viewsOf(result).flatMap(view => (view ? [view.buffer as ArrayBuffer] : [])))]
}

async function answer(task: Task): Promise<void> {
  try {
    const result = await runTask(task)
    reply({ kind: 'done', result }, buffersOf(result))
  } catch (error) {
    reply(error instanceof KernelFault ? { kind: 'fault', fault: error.fault, page: error.page } : { kind: 'broken' })
  }
}

const inOrder = limitConcurrency(1)
addEventListener('message', ({ data }: MessageEvent<Task>) => inOrder(() => answer(data)))
addEventListener('messageerror', () => reply({ kind: 'broken' }))
reply({ kind: 'ready' })
