// What `#workers` provides. package.json points that name at node.ts or at browser.ts.

export interface Thread {
  send(message: unknown, transfer: ArrayBuffer[]): void
  /** Whether the program waits for it before it ends. */
  setAwaited?(isAwaited: boolean): void
  end(): void
}

/** Throws, or calls `onFailure` later, if the thread cannot run. */
export type Starter = (onMessage: (message: unknown) => void, onFailure: () => void) => Thread

export interface Workers {
  /** How many may run at once. */
  count: number
  /** Each is used until a thread of its making fails. */
  starters: Starter[]
  /** Whether they can be sent a Blob to read. */
  readsBlobs: boolean
  /** A timer that the program does not wait for. Returns a function that calls it off. */
  later(milliseconds: number, callback: () => void): () => void
}

export const MAX_WORKERS = 8
