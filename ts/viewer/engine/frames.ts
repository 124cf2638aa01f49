// An answer on its way from the command to the page: progress and bytes, and then a result or a failure.
// Each frame is a byte for its kind, four for its length, and its content.
import type { Failure } from './failure.js'

export type Message = { progress: number } | { result: unknown } | { failure: Failure }

const HEAD_BYTES = 5

export function frameOf(content: Message | Uint8Array): Uint8Array {
  const isBytes = content instanceof Uint8Array
  const body = isBytes ? content : new TextEncoder().encode(JSON.stringify(content))
  const frame = new Uint8Array(HEAD_BYTES + body.length)
  frame[0] = Number(isBytes)
  new DataView(frame.buffer).setUint32(1, body.length)
  frame.set(body, HEAD_BYTES)
  return frame
}

/** Ends quietly where the stream does, even within a frame. */
export async function* readFrames(stream: ReadableStream<Uint8Array>): AsyncGenerator<Message | Uint8Array> {
  const reader = stream.getReader()
  let rest: Uint8Array = new Uint8Array(0)
  async function read(length: number): Promise<Uint8Array | undefined> {
    const bytes = new Uint8Array(length)
    for (let filled = 0; filled < length; ) {
      const piece = rest.length > 0 ? rest : (await reader.read()).value
      if (!piece) return undefined
      const taken = piece.subarray(0, length - filled)
      bytes.set(taken, filled)
      filled += taken.length
      rest = piece.subarray(taken.length)
    }
    return bytes
  }
  for (let head = await read(HEAD_BYTES); head; head = await read(HEAD_BYTES)) {
    const body = await read(new DataView(head.buffer).getUint32(1))
    if (body) yield head[0] ? body : JSON.parse(new TextDecoder().decode(body))
  }
}
