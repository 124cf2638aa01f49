// biome-ignore lint/suspicious/noExplicitAny: a file's row type is not known until it is open
export type Row = Record<string, any>
