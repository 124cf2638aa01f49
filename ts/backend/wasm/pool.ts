// Workers that start when there is work and end when there is none. What they cannot do, the calling thread does.

import type { Starter, Thread, Workers } from '../../workers/workers.js'
import { KernelFault } from '../contract.js'
import type { Reply, Task, TaskResult } from './tasks.js'

export interface Work {
  /** The task with copies of its bytes, to be moved to a worker. The originals stay, in case that worker dies. */
  pack(): { task: Task; transfer: ArrayBuffer[] }
  runHere(): Promise<TaskResult>
}

interface Order extends Work {
  resolve(result: TaskResult | Promise<TaskResult>): void
  reject(error: unknown): void
}

interface Member {
  thread: Thread
  start: Starter
  isReady: boolean
  /** In the order of their replies. */
  orders: Order[]
  stopTimer(): void
}

const START_MILLISECONDS = 10_000
const IDLE_MILLISECONDS = 3000
/** With one in reserve, a worker goes on while the calling thread is busy. */
const ORDERS_PER_WORKER = 2

export class WorkerPool {
  readonly #workers: Workers
  readonly #members = new Set<Member>()
  readonly #waiting: Order[] = []
  #starters: Starter[]

  constructor(workers: Workers) {
    this.#workers = workers
    this.#starters = workers.starters
  }

  run(work: Work): Promise<TaskResult> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ ...work, resolve, reject })
      this.#dispatch()
    })
  }

  #dispatch(): void {
    const { count } = this.#workers
    this.#handOut(1)
    const starting = (): number => [...this.#members].filter(member => !member.isReady).length
    while (this.#starters.length > 0 && this.#members.size < count && starting() < this.#waiting.length) {
      this.#addMember(this.#starters[0])
    }
    if (this.#waiting.length >= count) this.#handOut(ORDERS_PER_WORKER)
    if (this.#members.size === 0) for (const order of this.#waiting.splice(0)) order.resolve(order.runHere())
  }

  #handOut(ordersEach: number): void {
    for (const member of this.#members) {
      while (member.isReady && member.orders.length < ordersEach && this.#waiting.length > 0) {
        this.#send(member, this.#waiting.shift() as Order)
      }
    }
  }

  #send(member: Member, order: Order): void {
    try {
      const { task, transfer } = order.pack()
      member.thread.send(task, transfer)
      member.orders.push(order)
      member.stopTimer()
      member.thread.setAwaited?.(true)
    } catch {
      order.resolve(order.runHere())
    }
  }

  #addMember(start: Starter): void {
    try {
      const fail = (): void => this.#receive(member, { kind: 'broken' })
      const thread = start(reply => this.#receive(member, reply as Reply), fail)
      const stopTimer = this.#workers.later(START_MILLISECONDS, fail)
      const member: Member = { thread, start, isReady: false, orders: [], stopTimer }
      this.#members.add(member)
    } catch {
      this.#starters = this.#starters.slice(1)
    }
  }

  #receive(member: Member, reply: Reply): void {
    if (!this.#members.has(member)) return
    if (reply.kind === 'broken') {
      this.#fail(member)
      return
    }
    member.isReady = true
    if (reply.kind === 'done') member.orders.shift()?.resolve(reply.result)
    if (reply.kind === 'fault') member.orders.shift()?.reject(new KernelFault(reply.fault, reply.page))
    if (member.orders.length === 0) {
      member.stopTimer()
      member.stopTimer = this.#workers.later(IDLE_MILLISECONDS, () => this.#remove(member))
      member.thread.setAwaited?.(false)
    }
    this.#dispatch()
  }

  #fail(member: Member): void {
    this.#remove(member)
    this.#starters = this.#starters.filter(start => start !== member.start)
    for (const order of member.orders.splice(0)) order.resolve(order.runHere())
    this.#dispatch()
  }

  #remove(member: Member): void {
    this.#members.delete(member)
    member.stopTimer()
    member.thread.end()
  }
}
