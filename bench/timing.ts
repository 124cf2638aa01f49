import { add, suite } from 'benny'

export interface Timing {
  medianMs: number
  minMs: number
  samples: number
}

/** Times single calls of `work` for about `seconds`. */
export async function time(work: () => Promise<unknown>, seconds: number, minSamples: number): Promise<Timing> {
  // Native results weigh little to the collector and would pile up, so it runs between samples, off the clock.
  const collect = () => globalThis.gc?.()
  collect()
  // benny calls a case once without waiting for it, to see whether it is asynchronous.
  let started = false
  const timed = async () => started && work()
  const options = { minTime: 1e-9, maxTime: seconds, minSamples, onCycle: collect }
  const running = suite(
    'cell',
    add('work', () => timed, options),
  )
  started = true
  const [{ details, samples }] = (await running).results
  return { medianMs: details.median * 1000, minMs: details.min * 1000, samples }
}
