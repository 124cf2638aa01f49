import type { Column } from './column.js'

export declare function toArrowIPC(columns: Column[], rowCount: number): Uint8Array
