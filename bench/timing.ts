import { add, suite } from 'benny'

export interface Timing {
  medianMs: number
  minMs: number
  samples: number
}

interface Schedule {
  seconds: number
  minSamples: number
  /** Runs before each sample, off the clock. */
  tidy?: () => void
}

/** Times single calls of `work`. */
export async function time(
  work: () => Promise<unknown>,
  { seconds, minSamples, tidy = () => {} }: Schedule,
): Promise<Timing> {
  // benny calls a case once without waiting for it, to see whether it is asynchronous.
  let started = false
  const timed = async () => started && work()
  const options = { minTime: 1e-9, maxTime: seconds, minSamples, onStart: () => tidy(), onCycle: () => tidy() }
  const running = suite(
    'cell',
    add('work', () => timed, options),
  )
  started = true
  const [{ details, samples }] = (await running).results
  return { medianMs: details.median * 1000, minMs: details.min * 1000, samples }
}
