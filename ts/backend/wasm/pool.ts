// Workers that start when there is work and end when there is none. What they cannot do, the calling thread does.
import { KernelFault } from '../contract.js'
import type { Reply, Task, TaskResult } from './tasks.js'

export interface Work {
  /** The task with copies of its bytes, to be moved to a worker. The originals stay, in case that worker dies. */
  pack(): { task: Task; transfer: Transferable[] }
  runHere(): Promise<TaskResult>
}

interface Order extends Work {
  resolve(result: TaskResult | Promise<TaskResult>): void
  reject(error: unknown): void
}

interface Member {
  worker: Worker
  start: () => Worker
  isReady: boolean
  /** In the order of their replies. */
  orders: Order[]
  timer?: ReturnType<typeof setTimeout>
}

const START_MILLISECONDS = 10_000
const IDLE_MILLISECONDS = 3000
/** With one in reserve, a worker goes on while the calling thread is busy. */
const ORDERS_PER_WORKER = 2

export class WorkerPool {
  readonly #size: number
  readonly #members = new Set<Member>()
  readonly #waiting: Order[] = []
  #starters: (() => Worker)[]

  /** Each of `starters` is used until a worker of its making fails. */
  constructor(size: number, starters: (() => Worker)[]) {
    this.#size = size
    this.#starters = starters
  }

  run(work: Work): Promise<TaskResult> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ ...work, resolve, reject })
      this.#dispatch()
    })
  }

  #dispatch(): void {
    this.#handOut(1)
    const starting = (): number => [...this.#members].filter(member => !member.isReady).length
    while (this.#starters.length > 0 && this.#members.size < this.#size && starting() < this.#waiting.length) {
      this.#addMember(this.#starters[0])
    }
    if (this.#waiting.length >= this.#size) this.#handOut(ORDERS_PER_WORKER)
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
      member.worker.postMessage(task, transfer)
      member.orders.push(order)
      clearTimeout(member.timer)
    } catch {
      order.resolve(order.runHere())
    }
  }

  #addMember(start: () => Worker): void {
    try {
      const member: Member = { worker: start(), start, isReady: false, orders: [] }
      const fail = (): void => this.#fail(member)
      member.timer = setTimeout(fail, START_MILLISECONDS)
      member.worker.onmessage = ({ data }) => this.#receive(member, data)
      member.worker.onmessageerror = fail
      member.worker.onerror = event => {
        event.preventDefault()
        fail()
      }
      this.#members.add(member)
    } catch {
      this.#starters = this.#starters.slice(1)
    }
  }

  #receive(member: Member, reply: Reply): void {
    if (reply.kind === 'broken') {
      this.#fail(member)
      return
    }
    member.isReady = true
    if (reply.kind === 'done') member.orders.shift()?.resolve(reply.result)
    if (reply.kind === 'fault') member.orders.shift()?.reject(new KernelFault(reply.fault, reply.page))
    if (member.orders.length === 0) {
      clearTimeout(member.timer)
      member.timer = setTimeout(() => this.#remove(member), IDLE_MILLISECONDS)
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
    if (!this.#members.delete(member)) return
    clearTimeout(member.timer)
    member.worker.terminate()
  }
}
