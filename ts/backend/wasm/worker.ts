// The script of each worker. It is sent compiled modules, so it fetches nothing.
import { limitConcurrency } from '../../promises.js'
import { KernelFault } from '../contract.js'
import { type Reply, runTask, type Task, type TaskResult } from './tasks.js'

const reply = (message: Reply, transfer: Transferable[] = []): void => postMessage(message, { transfer })

function buffersOf(result: TaskResult): Transferable[] {
  const views =
    result === null || result instanceof Uint8Array
      ? [result]
      : [
          result.values?.bytes,
          result.values?.offsets,
          result.indices,
          ...result.levels.flatMap(level => [level.validity, level.offsets]),
        ]
  return [...new Set(views.flatMap(view => (view ? [view.buffer as ArrayBuffer] : [])))]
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
