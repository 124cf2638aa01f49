// Each change to a folder has a folder of its own, which says who is at work on it.

import { rmdir, utimes } from 'node:fs/promises'
import { connect, createServer, type Server } from 'node:net'
import { hostname, tmpdir } from 'node:os'
import { basename, dirname, join } from 'node:path'
import { clearInterval, setInterval } from 'node:timers'
import { isMainThread } from 'node:worker_threads'
import { writeTextFile } from '../../io/file-sink.js'
import { mkdir, readFile, rm, stat } from '../../io/shared-files.js'
import { ignore } from '../../support/promises.js'
import { unlessAbsent } from './absent.js'
import { WORK_FOLDER } from './journal.js'

const OWNER_FILE = 'owner.json'
const HEARTBEAT_MILLISECONDS = 10_000
/** For an owner on another machine, or whose process id may have gone to another process. */
const SILENCE_MILLISECONDS = 600_000
/** An owner writes its file as soon as it has its folder. */
const UNSIGNED_MILLISECONDS = 10_000

interface Owner {
  host?: string
  pid: number
  /** When the process began. A restarted container has the host name and the process id of the one before. */
  started?: number
  /** Of a worker, which can end while its process lives on. The system closes this socket with it. */
  socket?: string
}

/** The same in every thread, and not moved by a change of the clock. */
const STARTED = Math.round(Number(process.hrtime.bigint() / 1_000_000n) - 1000 * process.uptime())
const STARTED_TOLERANCE = 100

export interface Change {
  folder: string
  /** Stops the signs of life, and leaves the folder. */
  leave(): void
}

/** Undefined where the runtime refuses to tell, as Deno does without --allow-sys. */
function ownHost(): string | undefined {
  try {
    return hostname()
  } catch {
    return undefined
  }
}

/** Undefined if that cannot be seen from here: on another machine, or in Deno without --allow-run. */
function isRunning({ host, pid, started }: Owner): boolean | undefined {
  if (host === undefined || host !== ownHost()) return undefined
  if (pid === process.pid) return started === undefined || Math.abs(started - STARTED) < STARTED_TOLERANCE
  try {
    return process.kill(pid, 0)
  } catch (error) {
    const { name, code } = error as NodeJS.ErrnoException
    return name === 'NotCapable' ? undefined : code === 'EPERM'
  }
}

const socketNamed = (id: string): string =>
  process.platform === 'win32' ? `\\\\.\\pipe\\marquetry-${id}` : join(tmpdir(), `marquetry-${id}.sock`)

/** Undefined where no socket can be made, which leaves the heartbeat. */
function listen(socket: string): Promise<Server | undefined> {
  return new Promise(resolve => {
    const server = createServer(connection => connection.on('error', ignore).destroy()).unref()
    server.on('error', () => resolve(undefined)).listen(socket, () => resolve(server))
  })
}

function isListening(socket: string): Promise<boolean> {
  // The name comes from a file, which must not make us connect to another program.
  if (!/[\\/]marquetry-[\da-f]+(\.sock)?$/.test(socket)) return Promise.resolve(true)
  return new Promise(resolve => {
    const connection = connect({ path: socket }, () => resolve(!!connection.destroy()))
    connection.on('error', ({ code }: NodeJS.ErrnoException) => resolve(code !== 'ENOENT' && code !== 'ECONNREFUSED'))
  })
}

/** `remoteSilence` is how long an owner whose process cannot be seen may give no sign. */
export async function isAlive(folder: string, remoteSilence = SILENCE_MILLISECONDS): Promise<boolean> {
  const stats = await stat(folder).catch(unlessAbsent)
  const silence = Date.now() - (stats?.mtimeMs ?? 0)
  if (silence > SILENCE_MILLISECONDS) return false
  const text = await readFile(join(folder, OWNER_FILE), 'utf8').catch(unlessAbsent)
  // Until the file is there the folder's name, `KIND-PID-ID`, tells the process.
  if (!text && silence > UNSIGNED_MILLISECONDS) return false
  const owner: Owner = text ? JSON.parse(text) : { host: ownHost(), pid: Number(basename(folder).split('-')[1]) }
  const running = isRunning(owner)
  if (running === undefined) return silence <= remoteSilence
  return running && (owner.socket === undefined || isListening(owner.socket))
}

export const changeFolder = (root: string, kind: string): string =>
  join(root, WORK_FOLDER, `${kind}-${process.pid}-${crypto.randomUUID()}`)

export async function clearAway(folder: string): Promise<void> {
  await rm(folder, { recursive: true, force: true })
  await rmdir(dirname(folder)).catch(ignore)
}

/** Another change may remove an empty folder on the way while this one is being made. */
export async function makeFolder(folder: string, attempts = 10): Promise<void> {
  await mkdir(folder, { recursive: true }).catch(error =>
    error.code === 'ENOENT' && attempts > 1 ? makeFolder(folder, attempts - 1) : Promise.reject(error),
  )
}

export async function announce(root: string, kind: 'append' | 'exclusive'): Promise<Change> {
  const folder = changeFolder(root, kind)
  const socket = socketNamed(folder.slice(-12))
  const server = isMainThread ? undefined : await listen(socket)
  const heartbeat = setInterval(
    () => utimes(folder, new Date(), new Date()).catch(ignore),
    HEARTBEAT_MILLISECONDS,
  ).unref()
  const leave = (): void => {
    clearInterval(heartbeat)
    server?.close()
  }
  const owner: Owner = { host: ownHost(), pid: process.pid, started: STARTED, socket: server && socket }
  try {
    await makeFolder(folder)
    await writeTextFile(join(folder, OWNER_FILE), JSON.stringify(owner))
  } catch (error) {
    leave()
    await clearAway(folder).catch(ignore)
    throw error
  }
  return { folder, leave }
}
