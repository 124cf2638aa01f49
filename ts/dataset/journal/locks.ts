// Two locks on a folder. One change at a time may replace files, for as long as it takes. One change at a time may commit.
// For each, a change shows its claim and then looks for others, so of two that start together neither misses the other.

import { basename, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { rm, stat, writeFile } from '../../io/shared-files.js'
import { throwIfAborted } from '../../support/abort.js'
import { ParquetError } from '../../support/errors.js'
import { unlessAbsent } from './absent.js'
import { listChanges } from './journal.js'
import { announce, type Change, clearAway, isAlive } from './owners.js'

const COMMIT_MARK = 'committing'
const EXCLUSIVE_ATTEMPTS = 4
const LOOKS_FOR_RIVALS = 25
/** Appends wait for this lock, so one that was left on another machine must not hold them up for long. */
const COMMIT_SILENCE_MILLISECONDS = 60_000

/** The one whose id sorts first waits for the others to withdraw, or else all might withdraw together. */
async function outlastsRivals(
  root: string,
  own: string,
  isRival: (other: string) => Promise<boolean>,
): Promise<boolean> {
  for (let look = 0; look < LOOKS_FOR_RIVALS; look++) {
    const others = (await listChanges(root)).filter(other => other !== own)
    const areRivals = await Promise.all(others.map(isRival))
    const rivals = others.filter((_, index) => areRivals[index])
    if (rivals.length === 0) return true
    if (rivals.some(rival => rival.slice(-12) < own.slice(-12))) return false
    await sleep(Math.min(2 ** look, 10))
  }
  return false
}

/** The claim is the name of the change's folder, and lasts as long as that does. */
export async function announceExclusive(root: string): Promise<Change> {
  const isRival = async (other: string): Promise<boolean> => basename(other).startsWith('exclusive-') && isAlive(other)
  for (let attempt = 0; attempt < EXCLUSIVE_ATTEMPTS; attempt++) {
    const change = await announce(root, 'exclusive')
    let isHeld = false
    try {
      isHeld = await outlastsRivals(root, change.folder, isRival)
      if (isHeld) return change
    } finally {
      if (!isHeld) await clearAway(change.folder).finally(change.leave)
    }
    await sleep(Math.random() * 20)
  }
  const reason = 'Another compaction, overwrite or deletion is at work here. Try again when it has ended.'
  throw new ParquetError('LOCKED', reason, { source: root })
}

/** Waits for its turn, since a commit is short. The claim is a file in the change's folder. */
export async function whileCommitting(
  root: string,
  own: string,
  signal: AbortSignal | undefined,
  work: () => Promise<void>,
): Promise<void> {
  const isRival = async (other: string): Promise<boolean> =>
    !!(await stat(join(other, COMMIT_MARK)).catch(unlessAbsent)) && isAlive(other, COMMIT_SILENCE_MILLISECONDS)
  for (let attempt = 1; ; attempt++) {
    await writeFile(join(own, COMMIT_MARK), '')
    try {
      if (await outlastsRivals(root, own, isRival)) return await work()
    } finally {
      await rm(join(own, COMMIT_MARK), { force: true })
    }
    throwIfAborted(signal)
    await sleep(Math.random() * Math.min(5 * attempt, 200))
  }
}
