import { rename } from 'node:fs/promises'
import { join } from 'node:path'
import { writeTextFile } from '../../io/file-sink.js'

/** By way of the change's own folder, so that a killed process leaves nothing half-written beside the data. */
export async function writeAtRoot(root: string, change: string, name: string, text: string): Promise<void> {
  await writeTextFile(join(change, name), text)
  await rename(join(change, name), join(root, name))
}
