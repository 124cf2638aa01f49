// What keeps an ORC file within its bytes and within the limits.
import { ParquetError } from '../../support/errors.js'
import { checkLimit, type Limits } from '../../support/limits.js'

export const badMetadata = (what: string): ParquetError =>
  new ParquetError('CORRUPT_METADATA', `The ORC file is damaged: ${what}.`)

export const badStream = (what: string): ParquetError =>
  new ParquetError('CORRUPT_PAGE', `The ORC file is damaged: ${what}.`)

export const endsEarly = (): ParquetError => badStream('a stream ends before its values do')

/** Adds up the memory of one piece of work, before it is taken. */
export class Budget {
  spentBytes = 0
  readonly #check: () => void

  constructor(limits: Limits, name: keyof Limits, what: string) {
    this.#check = () => checkLimit(limits, name, this.spentBytes, `${what} takes at least`)
  }

  spend(byteLength: number): void {
    this.spentBytes += byteLength
    this.#check()
  }
}
